"""A small web app for the browser check and for previews, with faults that files in its tree switch on."""

SERVE = "python3 app.py"
APP = '''import http.server, os, time
FAULTS = set(os.listdir("faults")) if os.path.isdir("faults") else set()
HOME = """<title>Shop</title><h1>%s</h1><script src="/app.js"></script>
<a href="/about">About</a> <a href="/cart" id="cart">Cart</a> <a href="#top">Top</a> <a href="/private">Mine</a>
<a href="https://example.invalid/">Elsewhere</a>""" % open("title").read()
ABOUT = """<a href="/">Home</a> <a href="/%s">Terms</a><img src="/%s.svg">
<form method="post" action="/join"><input name="mail" type="email" required><input name="age" type="number" min="18">
<select name="plan"><option value="">Choose<option>basic</select><button>Join</button></form>""" % (
    "gone" if "link" in FAULTS else "terms", "lost" if "asset" in FAULTS else "logo")
SCRIPT = """addEventListener("click", (event) => {
    if (event.target.id === "cart") { event.preventDefault(); history.pushState(null, "", "/cart"); %s }
});""" % ("missing();" if "script" in FAULTS else "")
PAGES = {"/": HOME, "/about": ABOUT, "/terms": "Terms", "/app.js": SCRIPT,
         "/logo.svg": '<svg xmlns="http://www.w3.org/2000/svg"/>'} | ({} if "direct" in FAULTS else {"/cart": HOME})


class Handler(http.server.BaseHTTPRequestHandler):
    def answer(self, status, text, *headers):
        time.sleep(0.3 if "slow" in FAULTS else 0)
        self.send_response(status)
        kind = {"js": "text/javascript", "svg": "image/svg+xml"}.get(self.path.rpartition(".")[2], "text/html")
        for header in [("Content-Type", kind), *headers]:
            self.send_header(*header)
        self.end_headers()
        self.wfile.write(text.encode())

    def do_GET(self):
        if self.path.startswith("/echo"):
            return self.answer(200, self.path + str(self.headers), ("Set-Cookie", "a=1"), ("Set-Cookie", "b=2"))
        self.answer(200 if self.path in PAGES else 403 if self.path == "/private" else 404, PAGES.get(self.path, "No"))

    def do_POST(self):
        sent = self.rfile.read(int(self.headers["Content-Length"])).decode()
        print("joined:", sent, flush=True)
        self.answer(500 if "form" in FAULTS else 200, sent)


http.server.ThreadingHTTPServer(("127.0.0.1", int(os.environ["PORT"])), Handler).serve_forever()
'''


def app_files(*faults):
    return {"app.py": APP, "title": "The shop"} | {f"faults/{name}": "" for name in faults}
