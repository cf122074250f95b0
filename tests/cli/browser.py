"""The `page` fixture: a report, open in headless Chromium with no network."""

import json
import os
import re
import shutil
import subprocess

import pytest
from sweeps import wait_until

SIZES = {"s": 1, "min": 60, "h": 3600, "d": 86400, "%": 0.01, "×": 1, "kWh": 3.6e6, "MWh": 3.6e9}
FLAGS = [
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--window-size=1280,900",
]


def amounts(text):
    """The value and the interval in a text such as "12.3 min [10.1, 15.2]", in stored units."""
    size = SIZES[re.match(r"[\d,.]+ ?([^\s\d]+)", text)[1]]
    return [float(number.replace(",", "")) * size for number in re.findall(r"\d(?:[\d,.]*\d)?", text)]


@pytest.fixture(scope="module")
def chromium():
    webdriver = pytest.importorskip("selenium.webdriver")
    if not shutil.which("chromedriver"):
        pytest.skip("chromedriver is not installed")
    options = webdriver.ChromeOptions()
    for flag in FLAGS + ["--no-sandbox"] * (os.geteuid() == 0):
        options.add_argument(flag)
    options.set_capability("goog:loggingPrefs", {"browser": "ALL", "performance": "ALL"})
    driver = webdriver.Chrome(service=webdriver.chrome.service.Service(shutil.which("chromedriver")), options=options)
    driver.set_network_conditions(offline=True, latency=0, throughput=0)
    yield driver
    driver.quit()


class Page:
    def __init__(self, driver, farm):
        self.driver = driver
        self.farm = farm
        self.script = driver.execute_script

    def open(self, results, *options, view="findings"):
        self.driver.get("about:blank")
        path = self.farm("report", results, *options).stdout.strip()
        self.driver.get(f"{(self.farm.folder / path).as_uri()}#{view}")
        self.settle()

    def settle(self):
        """Waits until the view in the address is built and drawn."""
        self.driver.execute_async_script("""
            const check = () => document.body?.dataset.shown === location.hash
              ? requestAnimationFrame(() => requestAnimationFrame(arguments[0])) : setTimeout(check, 10);
            check();""")

    def go(self, view):
        self.script("location.hash = arguments[0]", view)
        self.settle()

    def reload(self):
        """Opens the current address afresh, as a reload or a copied link does."""
        address = self.driver.current_url
        self.driver.get("about:blank")
        self.driver.get(address)
        self.settle()

    def find(self, selector):
        return self.driver.find_element("css selector", selector)

    def click(self, selector):
        self.find(selector).click()
        self.settle()

    def texts(self, selector):
        return self.script("return [...document.querySelectorAll(arguments[0])].map(one => one.textContent)", selector)

    def rows(self, card):
        """The texts of the tables in a card."""
        return self.script(
            """return [...document.querySelectorAll(arguments[0])].map(row => [...row.cells].map(
                 cell => cell.textContent.trim()))""",
            f'[aria-label="{card}"] tbody tr',
        )

    def set(self, control, value):
        self.script(
            """const [control, value] = arguments;
               control.value = value;
               if (control.value !== value) throw new Error(`no such value: ${value}`);
               for (const name of ["input", "change"]) control.dispatchEvent(new Event(name));""",
            self.find(f'[data-control="{control}"]'),
            str(value),
        )
        self.settle()

    def point(self, selector, x, y):
        """Moves the mouse to an offset from an element's middle. Further actions can follow on the result."""
        from selenium.webdriver import ActionChains

        element = self.find(selector)
        self.script("arguments[0].scrollIntoView({block: 'center'})", element)
        return ActionChains(self.driver, duration=0).move_to_element_with_offset(element, x, y)

    def download(self, selector, suffix):
        folder = self.farm.folder / "downloads"
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir()
        self.driver.execute_cdp_cmd("Browser.setDownloadBehavior", {"behavior": "allow", "downloadPath": str(folder)})
        self.click(selector)
        wait_until(lambda: any(file.stat().st_size for file in folder.glob(f"*.{suffix}")))
        return next(folder.glob(f"*.{suffix}")).read_bytes()

    def requests(self):
        events = [json.loads(entry["message"])["message"] for entry in self.driver.get_log("performance")]
        return [event["params"]["request"]["url"] for event in events if event["method"] == "Network.requestWillBeSent"]


@pytest.fixture
def page(farm, request):
    """Fails the test on any message in the console, and on any request but for the page itself."""
    refusal = subprocess.run([farm.binary, "report", "none.h5"], capture_output=True, text=True, check=False).stderr
    if "FARM_REPORT is off" in refusal or "found no Node.js" in refusal:
        pytest.skip("farm was built without the report's page")
    opened = Page(request.getfixturevalue("chromium"), farm)
    opened.requests()
    yield opened
    assert opened.driver.get_log("browser") == []
    own = ("blob:", "data:")
    assert [
        url for url in opened.requests() if not url.startswith(own) and not url.split("#")[0].endswith(".html")
    ] == []
