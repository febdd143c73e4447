"""Debian's Chromium, headless, driven as a visitor would."""
import contextlib

from selenium import webdriver
from selenium.common.exceptions import StaleElementReferenceException
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.common.by import By

from .programs import wait_for


class Browser:
    def __init__(self):
        options = webdriver.ChromeOptions()
        # It sees only pages that a test serves, and can look up no name.
        for flag in ("headless=new", "no-sandbox", "disable-gpu", "disable-dev-shm-usage", "no-proxy-server",
                     "disable-background-networking",
                     "host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE *.localhost"):
            options.add_argument(f"--{flag}")
        options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
        self.driver = webdriver.Chrome(service=Service("/usr/bin/chromedriver"), options=options)
        self.show_as()

    def close(self):
        self.driver.quit()

    def show_as(self, width=1280, scheme="light", height=900):
        self.driver.execute_cdp_cmd("Emulation.setDeviceMetricsOverride",
                                    {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": False})
        self.driver.execute_cdp_cmd("Emulation.setEmulatedMedia",
                                    {"features": [{"name": "prefers-color-scheme", "value": scheme}]})

    def forget(self):
        self.script("try { localStorage.clear() } catch {}")
        self.driver.get("about:blank")

    def open(self, url):
        self.driver.get(url)
        wait_for(lambda: self.all("main > :not(noscript)"), f"{url} to be drawn")

    def script(self, text, *arguments):
        return self.driver.execute_script(text, *arguments)

    def all(self, selector):
        return self.driver.find_elements(By.CSS_SELECTOR, selector)

    def text(self, selector="body"):
        return self.script("return [...document.querySelectorAll(arguments[0])].map(e => e.innerText).join('\\n')",
                           selector)

    def see(self, words, selector="body"):
        try:
            wait_for(lambda: words in self.text(selector), repr(words))
        except AssertionError as error:
            raise AssertionError(f"{error} in:\n{self.text()}\n{self.errors()}") from None

    def click(self, words, selector="a, button"):
        """Clicks the first that has `words`, in the dialog if one is open."""
        def attempt():
            with contextlib.suppress(StaleElementReferenceException):
                *_, scope = self.all("dialog[open]") or self.all("body")
                found = [one for one in scope.find_elements(By.CSS_SELECTOR, selector) if words in one.text]
                return found and not found[0].click()
        wait_for(attempt, f"{words!r} to click")

    def fill(self, name, text):
        [box] = wait_for(lambda: self.all(f"[name={name}]"), f"the field {name}")
        box.clear()
        box.send_keys(text)

    def press(self, keys):
        webdriver.ActionChains(self.driver).send_keys(keys).perform()

    def focused(self):
        return self.driver.switch_to.active_element.text

    def errors(self):
        """What the console has had since the last call."""
        return [entry["message"] for entry in self.driver.get_log("browser") if entry["level"] in ("SEVERE", "WARNING")]
