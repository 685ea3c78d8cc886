"""Made-up data, and a page read back with the standard library's parser."""

import json
from html.parser import HTMLParser

import numpy as np
import pandas as pd

import verifier

AWKWARD = [
    "</script><script>document.title = 'ran'</script>",
    "<img src=x onerror=\"document.title = 'ran'\">",
    "<!-- {{ 7 * 7 }} &amp; Müller",
]


def applications(rows, seed):
    """Features, text classes and amounts."""
    random = np.random.default_rng(seed)
    X = pd.DataFrame(
        {"income": random.normal(50, 12, rows).round(1), "branch": random.choice(["north", "south", "west"], rows)},
        index=[f"A{seed}-{row}" for row in range(rows)],
    )
    amounts = (X["income"] + 5 * (X["branch"] == "north") + random.normal(0, 8, rows)).round(1)
    return X, pd.Series(np.where(amounts > 50, "approved", "denied"), index=X.index), amounts


X, CLASSES, AMOUNTS = applications(150, 0)
NEW = applications(60, 1)[0]


def awkward_result():
    """Every place that takes users' text has some that means something in HTML. Also returns the groups."""
    first, second, third = AWKWARD
    renamed = [
        frame.set_axis([f"{AWKWARD[row % 3]} {row}" for row in range(len(frame))])
        .replace({"north": first, "south": second, "west": third})
        .set_axis([first, second], axis=1)
        for frame in (X, NEW)
    ]
    renamed[1].iloc[0, 1] = first + " unseen"
    model = verifier.fit(renamed[0], np.where(CLASSES == "approved", first, second))
    return model.certify(renamed[1], verifier.LabelErrors(6)), renamed[1][second]


def panel_frame(missing="other"):
    """Ten people at three times. Two have a truth that is not on offer at the last, and one more goes stale."""
    frame = pd.DataFrame([(f"P{person}", year) for person in range(10) for year in (2020, 2021, 2022)])
    frame = frame.set_axis(["person", "year"], axis=1).assign(given="a", truth="a", site=lambda f: f.index // 15)
    frame.loc[[2, 5], "truth"], frame.loc[[7, 8], "truth"] = missing, "b"
    return frame


def audited(frame, pi=0.1, **options):
    panel = verifier.Panel(frame, id="person", time="year", label="given", truth="truth")
    return verifier.audit(panel, pi, **{"resamples": 20, **options})


class Node:
    def __init__(self, tag, attributes):
        self.tag, self.attributes, self.children = tag, attributes, []

    def walk(self):
        for child in self.children:
            if isinstance(child, Node):
                yield child
                yield from child.walk()

    def all(self, tag):
        return [node for node in self.walk() if node.tag == tag]

    def find(self, id):
        return next((node for node in self.walk() if node.attributes.get("id") == id), None)

    @property
    def text(self):
        shown = [child for child in self.children if isinstance(child, str) or child.tag not in ("script", "style")]
        return " ".join(" ".join(child if isinstance(child, str) else child.text for child in shown).split())

    @property
    def rows(self):
        return [[cell.text for cell in row.children] for body in self.all("tbody") for row in _rows(body)]

    @property
    def data(self):
        return json.loads(self.all("script")[0].children[0])

    @property
    def explained(self):
        """What each id of a long list opens to, while the page has room. `rows` has the lines of its witness."""
        data = self.data["explained"]
        cases = [case | {"rows": [data["lines"][code] for code in case.get("lines", ())]} for case in data["cases"]]
        return {id: cases[place] for id, place in zip(self.listed.iloc[:, 0], data["of"], strict=False)}

    @property
    def listed(self):
        """The whole of a long list, from its data."""
        columns = self.data["columns"]
        cells = [[column["values"][code] for code in column["codes"] or ()] or column["values"] for column in columns]
        return pd.DataFrame(dict(zip([title.text for title in self.all("th")], cells, strict=True)))


def _rows(body):
    for row in body.all("tr"):
        row.children = [cell for cell in row.children if isinstance(cell, Node)]
        yield row


class _Reader(HTMLParser):
    def __init__(self):
        super().__init__()
        self.open = [Node("", {})]

    def handle_starttag(self, tag, attributes):
        node = Node(tag, dict(attributes))
        self.open[-1].children.append(node)
        if tag not in ("meta", "link", "input"):
            self.open.append(node)

    def handle_endtag(self, tag):
        assert self.open.pop().tag == tag

    def handle_data(self, data):
        self.open[-1].children.append(data)


def read(path):
    """Fails unless every element is closed in order."""
    reader = _Reader()
    reader.feed(path.read_text(encoding="utf-8"))
    (root,) = reader.open
    return root
