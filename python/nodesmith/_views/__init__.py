"""What a result says, worded once and in no format: `_render` shows a view as HTML, Markdown or text."""
