import pytest

from moveset.inspector import watching
from tests import needs
from tests.inspector.ogre import Brain, Ogre


@pytest.fixture(autouse=True)
def served(monkeypatch):
    """Each test has a page and a server of its own."""
    monkeypatch.setattr(watching, "_page", page := watching._Page())
    yield page
    if page.server:
        page.server.close()


@pytest.fixture
def brain():
    return Brain(Ogre())


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    chromium = needs.program("chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def page(browser):
    """A tab on which no script may fail, and nothing may break the content policy."""
    page = browser.new_page(viewport={"width": 1280, "height": 800})
    errors = []
    page.on("pageerror", errors.append)
    page.on("console", lambda line: "Content Security" in line.text and errors.append(line.text))
    yield page
    page.close()
    assert errors == []
