import itertools
import json

KEYS = {"Tab": (9, ""), "Enter": (13, "\r"), " ": (32, " "), "Escape": (27, "")}


class Browser:
    """One tab, driven over Chromium's DevTools pipe, so that its key presses are real ones."""

    _numbers = itertools.count(1)

    def __init__(self, process):
        self._process = process
        self._session = {}
        self._events = []
        self._tab = self.call("Target.createTarget", url="about:blank")
        self._session = self.call("Target.attachToTarget", **self._tab, flatten=True)
        self.call("Page.enable")
        self.call("Runtime.enable")
        self.call("Emulation.setFocusEmulationEnabled", enabled=True)

    def close(self):
        self._session = {}
        self.call("Target.closeTarget", **self._tab)

    def call(self, method, **params):
        request = {"id": next(self._numbers), "method": method, "params": params, **self._session}
        self._process.stdin.write(json.dumps(request).encode() + b"\0")
        self._process.stdin.flush()
        while (reply := self._read()).get("id") != request["id"]:
            pass
        assert "error" not in reply, reply
        return reply["result"]

    def _read(self):
        read = self._process.stdout.read
        reply = json.loads(b"".join(iter(lambda: read(1).strip(b"\0"), b"")))
        if reply.get("sessionId") == self._session.get("sessionId"):
            assert reply.get("method") != "Runtime.exceptionThrown", reply
            self._events.append(reply.get("method"))
        return reply

    def open(self, path, width=1000, address=""):
        size = {"width": width, "height": 800, "deviceScaleFactor": 1, "mobile": width < 500}
        self.call("Emulation.setDeviceMetricsOverride", **size)
        self._load("Page.navigate", url=path.as_uri() + address)

    def reload(self):
        self._load("Page.reload")

    def _load(self, method, **params):
        self._events.clear()
        self.call(method, **params)
        while "Page.loadEventFired" not in self._events:
            self._read()

    def value(self, script):
        reply = self.call(
            "Runtime.evaluate", expression=script, returnByValue=True, awaitPromise=True
        )
        assert "exceptionDetails" not in reply, reply
        return reply["result"].get("value")

    def texts(self, selector):
        """Of the elements that can be seen."""
        return self.value(
            f"[...document.querySelectorAll({json.dumps(selector)})]"
            ".filter((one) => one.checkVisibility()).map((one) => one.textContent)"
        )

    def press(self, key):
        code, text = KEYS[key]
        self.call(
            "Input.dispatchKeyEvent", type="keyDown", key=key, windowsVirtualKeyCode=code, text=text
        )
        self.call("Input.dispatchKeyEvent", type="keyUp", key=key, windowsVirtualKeyCode=code)

    def tab_to(self, text):
        for _ in range(100):
            self.press("Tab")
            if self.value("document.querySelector(':focus-visible')?.textContent ?? ''").startswith(
                text
            ):
                return
        raise AssertionError(f"Tab never reaches {text!r}")
