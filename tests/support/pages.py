"""Reads an HTML report."""

from html.parser import HTMLParser

HOSTILE = (
    '<script>alert(1)</script> <img src="//x.test/a"> | [a](http://x.test) ]]> \x1b[2J \x07 end'
)


class Page(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.tags, self.attributes, self.texts, self._open = set(), set(), [], None
        self.feed(text)

    def handle_starttag(self, tag, attrs):
        self.tags.add(tag)
        self.attributes.update(attrs)
        self._open = (tag, dict(attrs).get("class"))

    def handle_endtag(self, tag):
        self._open = None

    def handle_data(self, data):
        self.texts.append((self._open, data.strip()))
