"""Debian's Chromium, which can reach nothing but 127.0.0.1."""

import contextlib
import shutil

import pytest
from selenium import webdriver
from selenium.common.exceptions import (
    ElementNotInteractableException,
    NoSuchElementException,
    StaleElementReferenceException,
)
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.common.by import By

from .waiting import wait_until

FLAGS = [
    "--headless",
    "--no-sandbox",  # it has none as root, and sees only our own page
    "--disable-gpu",
    "--disable-dev-shm-usage",
    "--disable-background-networking",
    "--disable-component-update",
    "--no-proxy-server",
    "--host-resolver-rules=MAP *.test 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]
NOT_YET = ElementNotInteractableException, NoSuchElementException, StaleElementReferenceException


class Browser:
    def __init__(self):
        chromedriver = shutil.which("chromedriver")
        if not chromedriver:
            pytest.skip("there is no chromedriver")
        options = webdriver.ChromeOptions()
        options.binary_location = shutil.which("chromium")
        options.set_capability("goog:loggingPrefs", {"browser": "SEVERE"})
        for flag in FLAGS:
            options.add_argument(flag)
        self.driver = webdriver.Chrome(service=Service(chromedriver), options=options)
        self.run = self.driver.execute_script

    def close(self):
        self.driver.quit()

    def emulate(self, width=1280, height=900, scheme="light", scale=1):
        screen = {"width": width, "height": height, "deviceScaleFactor": scale, "mobile": False}
        theme = {"features": [{"name": "prefers-color-scheme", "value": scheme}]}
        self.driver.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", screen)
        self.driver.execute_cdp_cmd("Emulation.setEmulatedMedia", theme)

    def text(self, selector):
        """What is visible of all that matches, with each run of white space as one space."""
        return self.run(
            "return [...document.querySelectorAll(arguments[0])]"
            ".filter(node => node.checkVisibility()).map(node => node.innerText)"
            r".join(' ').replace(/\s+/g, ' ')",
            selector,
        )

    def expect(self, selector, *phrases):
        try:
            wait_until(lambda: all(phrase in self.text(selector) for phrase in phrases))
        except AssertionError:
            pytest.fail(f"{selector} says {self.text(selector)!r}; errors: {self.errors()}")

    def _act(self, selector, action):
        def attempt():
            with contextlib.suppress(*NOT_YET):
                action(self.driver.find_element(By.CSS_SELECTOR, selector))
                return True

        wait_until(attempt)

    def click(self, selector):
        self._act(selector, lambda element: element.click())

    def enter(self, selector, text):
        self._act(selector, lambda element: element.send_keys(text + "\n"))

    def errors(self):
        """Of scripts and of the security policy, since the last call."""
        entries = self.driver.get_log("browser")
        return [entry["message"] for entry in entries if entry["source"] != "network"]
