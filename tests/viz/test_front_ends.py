"""The page in Firefox and in JupyterLab, where those are installed."""

import itertools
import json
import os
import re
import secrets
import shutil
import subprocess
import sys
from contextlib import contextmanager

import pytest
from browsers import browser  # noqa: F401

from tinygnn import cli

QUIET_FIREFOX = {
    "network.dns.disabled": True,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "datareporting.policy.dataSubmissionEnabled": False,
    "datareporting.healthreport.uploadEnabled": False,
    "toolkit.telemetry.enabled": False,
    "app.normandy.enabled": False,
}
CELL = """import tinygnn as tg
from tinygnn import nn, trace, viz
with trace.Trace() as t:
    nn.GINConv(nn.Identity())([[1], [2], [4]], tg.Graph.from_edges([(0, 1), (1, 2)]))
viz.Page(t, node=1)"""


@contextmanager
def serving(command, address, **environment):
    """Runs a program, and gives the `address` that it prints."""
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    with subprocess.Popen(command, env=os.environ | environment, **pipes) as program:
        try:
            yield next(found[0] for line in program.stdout if (found := re.search(address, line)))
        finally:
            program.terminate()
            program.communicate()


@pytest.fixture
def firefox(tmp_path):
    """A function that sends a WebDriver BiDi command about Firefox's one tab."""
    client = pytest.importorskip("websockets.sync.client")
    if not (program := shutil.which("firefox-esr") or shutil.which("firefox")):
        pytest.skip("needs firefox on the PATH")
    prefs = (f"user_pref({json.dumps(pref)[1:-1]});\n" for pref in QUIET_FIREFOX.items())
    (tmp_path / "user.js").write_text("".join(prefs))
    command = [program, "--headless", "--profile", tmp_path, "--remote-debugging-port=0"]
    with (
        serving(command, r"ws://127\.0\.0\.1:\d+", HOME=str(tmp_path)) as address,
        client.connect(f"{address}/session", proxy=None, open_timeout=120) as socket,
    ):
        numbers = itertools.count()

        def send(method, **params):
            socket.send(json.dumps({"id": next(numbers), "method": method, "params": params}))
            reply = json.loads(socket.recv(timeout=120))
            assert reply["type"] == "success", reply
            return reply["result"]

        send("session.new", capabilities={})
        tab = send("browsingContext.create", type="tab")["context"]
        yield lambda method, **params: send(method, context=tab, target={"context": tab}, **params)


def test_firefox_draws_every_step_and_keeps_its_place(firefox, tmp_path):
    def value_of(expression):
        reply = firefox("script.evaluate", expression=expression, awaitPromise=False)
        assert reply["type"] == "success", reply
        return reply["result"].get("value")

    page = tmp_path / "page.html"
    command = "explain karate --model gat --node 8 --epochs 1"
    assert cli.main([*command.split(), "--out", str(page)]) == 0
    firefox("browsingContext.setViewport", viewport={"width": 390, "height": 800})
    firefox("browsingContext.navigate", url=page.as_uri(), wait="complete")
    value_of("errors = ''; addEventListener('error', (event) => (errors += event.message))")
    right = [{"type": kind, "value": "\ue014"} for kind in ("keyDown", "keyUp")]
    headings = []
    for _ in range(12):
        headings.append(value_of("byId('heading').textContent"))
        assert value_of("byId('lines').offsetWidth <= byId('lines').parentElement.clientWidth")
        assert value_of("document.querySelectorAll('#graph .node').length") == 34
        assert value_of("byId('lines').querySelector('.result .number').offsetWidth") > 20
        firefox("input.performActions", actions=[{"type": "key", "id": "keys", "actions": right}])
    assert len(set(headings)) == 12 and headings[-1] == "The answer: edges"
    value_of("byId('show-wl').click(); byId('next-round').click()")
    assert value_of("errors") == ""
    firefox("browsingContext.reload", wait="complete")
    assert value_of("document.querySelector('#wl-side h2').textContent").endswith("round 1")


def test_jupyterlab_shows_a_live_page(browser, tmp_path):  # noqa: F811
    pytest.importorskip("jupyterlab")
    nbformat = pytest.importorskip("nbformat")
    kernel = {"kernelspec": {"name": "python3", "display_name": "Python 3"}}
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(CELL)], metadata=kernel)
    nbformat.write(notebook, tmp_path / "page.ipynb")
    command = [sys.executable, "-m", "jupyterlab", "--no-browser", "--allow-root", tmp_path]
    command += ["--ip=127.0.0.1", "--port=0", "--LabApp.extension_manager=readonly"]
    command += ["--LabApp.news_url=None"]
    command += ["--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate"]
    folders = "JUPYTER_CONFIG_DIR", "JUPYTER_DATA_DIR", "JUPYTER_RUNTIME_DIR", "IPYTHONDIR"
    environment = dict.fromkeys(folders, str(tmp_path / "own")) | {"HOME": str(tmp_path)}
    token = secrets.token_hex()
    with serving(
        command, r"http://127\.0\.0\.1:[1-9]\d*", JUPYTER_TOKEN=token, **environment
    ) as address:
        tab = browser.new_page(viewport={"width": 1400, "height": 1100})
        tab.set_default_timeout(180_000)
        tab.goto(f"{address}/lab/tree/page.ipynb?token={token}")
        tab.get_by_text("| Idle").wait_for()
        tab.click(".jp-CodeCell .cm-content")
        tab.keyboard.press("Control+Enter")
        frame = tab.frame_locator(".jp-OutputArea iframe")
        frame.locator("#next").click()
        assert frame.locator("#lines .number").all_inner_texts() == ["1", "4", "5"]
        tab.keyboard.press("ArrowRight")  # the page takes the key, and the notebook does not
        assert frame.locator("#heading").inner_text().endswith("update")
        tab.close()
