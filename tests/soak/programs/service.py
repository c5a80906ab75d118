"""A Flask service for gunicorn. Run as a script with a port, it is that service's client."""

import hashlib
import importlib
import json
import sys
import urllib.request



# Its types are not installed where the linter runs.
flask = importlib.import_module("flask")
app = flask.Flask(__name__)


def orders() -> str:
    rows = [{"id": n, "digest": hashlib.sha256(bytes(n)).hexdigest()} for n in range(300)]
    page = "{% for row in rows %}<li>{{ row.id }} {{ row.digest }}{% endfor %}"
    return str(flask.render_template_string(page, rows=json.loads(json.dumps(rows))))


app.add_url_rule("/", view_func=orders)

if __name__ == "__main__":
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    for _ in range(int(sys.argv[2])):
        with direct.open(f"http://127.0.0.1:{sys.argv[1]}/") as reply:
            assert reply.read().count(b"<li>") == 300
