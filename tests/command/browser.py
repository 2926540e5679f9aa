"""Drives headless Chromium over a pipe, in its DevTools protocol."""
import contextlib
import itertools
import json
import os
import select

from harness import TIME_LIMIT_S, started


class Browser:
    def __init__(self, requests, replies):
        self.requests, self.replies, self.unread = requests, replies, b""
        self.numbers, self.session = itertools.count(1), {}
        self.events = []
        target = self.call("Target.createTarget", url="about:blank")
        self.session = self.call("Target.attachToTarget", **target, flatten=True)
        for domain in ["Page", "Runtime", "Log", "Network"]:
            self.call(f"{domain}.enable")

    def receive(self):
        while b"\0" not in self.unread:
            assert select.select([self.replies], [], [], TIME_LIMIT_S)[0], "Chromium hangs"
            part = os.read(self.replies, 1 << 20)
            assert part, "Chromium has ended"
            self.unread += part
        message, self.unread = self.unread.split(b"\0", 1)
        self.events.append(json.loads(message))
        return self.events[-1]

    def call(self, method, **params):
        request = dict(id=next(self.numbers), method=method, params=params, **self.session)
        os.write(self.requests, json.dumps(request).encode() + b"\0")
        while (reply := self.receive()).get("id") != request["id"]:
            pass
        return reply["result"]

    def seen(self, method):
        return [event["params"] for event in self.events if event.get("method") == method]

    def open(self, path):
        self.events.clear()
        self.call("Page.navigate", url=path.as_uri())
        while not self.seen("Page.loadEventFired"):
            self.receive()

    def evaluate(self, expression):
        reply = self.call("Runtime.evaluate", expression=expression, returnByValue=True)
        assert "exceptionDetails" not in reply, reply
        return reply["result"].get("value")

    def each(self, selector, expression):
        """The values of an expression in `it`, for each element that matches."""
        return self.evaluate(f"[...document.querySelectorAll({selector!r})]"
                             f".map((it) => {expression})")

    def texts(self, selector):
        return self.each(selector, "it.textContent")

    def click(self, selector, text):
        assert any(self.each(selector, f"it.textContent === {text!r} && !it.click()"))

    def search(self, text):
        self.each("#search", f"(it.value = {text!r}, it.dispatchEvent(new Event('input')))")

    def complaints(self):
        """Errors, dialogs, and requests for anything but the page."""
        logged = [each for each in self.seen("Log.entryAdded") if each["entry"]["level"] == "error"]
        return (self.seen("Runtime.exceptionThrown") + logged +
                self.seen("Page.javascriptDialogOpening") +
                self.seen("Network.requestWillBeSent")[1:])


@contextlib.contextmanager
def chromium(profile):
    # It takes requests on descriptor 3 and replies on 4. Its sandbox refuses to run as root.
    script = 'exec chromium "$@" 3<&0 4>&1 </dev/null >/dev/null 2>&1'
    requests, our_end = os.pipe()
    with started("sh", "-c", script, "sh", "--headless", "--no-sandbox", "--disable-gpu",
                 "--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND",
                 "--remote-debugging-pipe", "--window-size=1300,900",
                 f"--user-data-dir={profile}", stdin=requests) as child:
        yield Browser(our_end, child.stdout.fileno())
    os.close(requests)
    os.close(our_end)
