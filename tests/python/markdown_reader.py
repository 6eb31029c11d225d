"""Reads Markdown as GitHub does."""

from html.parser import HTMLParser

import cmarkgfm


class Rendered(HTMLParser):
    """Markdown as GitHub's parser reads it, with raw HTML let through."""

    def __init__(self, markdown):
        super().__init__()
        self.tags, self.code, self.prose = set(), [], ""
        self._in_code = False
        self.feed(cmarkgfm.github_flavored_markdown_to_html(markdown, cmarkgfm.Options.CMARK_OPT_UNSAFE))

    def handle_starttag(self, tag, attrs):
        self.tags.add(tag)
        self._in_code = tag == "code"

    def handle_endtag(self, tag):
        self._in_code = False

    def handle_data(self, data):
        if self._in_code:
            self.code.append(data)
        else:
            self.prose += data
