import json
import math
import time

import pytest

import gesr_lab as gl


@pytest.fixture
def until():
    """Waits for a background thread's effect. The limit allows for a first compile."""

    def wait(condition, seconds=180):
        deadline = time.monotonic() + seconds
        while not condition():
            assert time.monotonic() < deadline, "the condition never came true"
            time.sleep(0.005)

    return wait


class Screen:
    """Works a lab through its widgets, as the browser's messages would."""

    def __init__(self, lab):
        self.lab = lab

    def parts(self, widget=None):
        for child in getattr(widget or self.lab, "children", ()):
            yield child
            yield from self.parts(child)

    def __getitem__(self, label):
        def names(part):
            return getattr(part, "description", ""), getattr(part, "title", ""), *part._dom_classes

        return next(part for part in self.parts() if label in names(part))

    def parts_of(self, label):
        return self[label].children

    def open_drawer(self, title, until):
        self[title].click()
        until(lambda: "is-open" in self[title]._dom_classes)

    def said(self):
        """The messages of all drawers."""
        return " ".join(p.value for p in self.parts() if "gesr-message" in p._dom_classes)

    def figure(self, title):
        return json.loads(self[title].figure or '{"layout": {"meta": {}}}')

    def meta(self, title):
        return self.figure(title)["layout"]["meta"]

    def send(self, title, **message):
        self[title]._handle_custom_msg(message, [])

    def at(self, generation):
        return all(
            self.meta(panel.title).get("generation") == generation
            for panel in self.parts_of("gesr-board")[:3]
        )


@pytest.fixture
def open_lab(until):
    labs = []

    def make(*arguments, **keywords):
        labs.append(gl.Lab(*arguments, **keywords))
        screen = Screen(labs[-1])
        until(lambda: screen["gesr-scores"].value or screen["gesr-notice"].value)
        assert screen["gesr-notice"].value == ""
        screen["Speed"].value = math.inf
        return screen

    yield make
    for lab in labs:
        lab.close()
