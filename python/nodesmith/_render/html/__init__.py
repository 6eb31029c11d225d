"""The HTML reports: a module for each kind of result, and the parts that they share."""
