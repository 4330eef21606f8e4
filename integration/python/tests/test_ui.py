"""Tests the Spark UI as headless Chromium shows it, after the pages' scripts have run."""

import html
import json
import os
import re
import shutil
import subprocess
import urllib.error
import urllib.request

import pytest

import accel_spark

SCRIPT = "document.title='run'+'ning'"
MARKUP = f'<img src=x onerror="{SCRIPT}"></pre><script>{SCRIPT}</script>'
QUERY = f"""SELECT a.k, max(a.x + b.x) AS `{MARKUP}`, count_if(a.name = {json.dumps(MARKUP)})
FROM sales a JOIN sales b ON a.k = b.k WHERE a.id < 2000 AND b.id < 3000 GROUP BY 1"""
FLAGS = """--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking
--disable-component-update --disable-sync --virtual-time-budget=5000 --dump-dom"""


@pytest.fixture(scope="module")
def profile(spark):
    return json.loads(accel_spark.profile(spark.sql(QUERY)).json)


@pytest.fixture
def browse(spark, tmp_path):
    chromium = shutil.which("chromium") or pytest.skip("chromium is not on the PATH")
    flags = [*FLAGS.split(), f"--user-data-dir={tmp_path}"]
    if os.geteuid() == 0:
        flags.append("--no-sandbox")

    def page(path):
        command = [chromium, *flags, spark.sparkContext.uiWebUrl + path]
        dom = subprocess.run(
            command, capture_output=True, text=True, check=True, timeout=120
        ).stdout
        assert "<title>running" not in dom
        return dom

    return page


def text_of(dom):
    return html.unescape(re.sub(r"<[^>]*>", " ", dom))


def test_the_sql_graph_has_native_nodes_and_their_metrics(browse, profile):
    dom = browse(f"/SQL/execution/?id={profile['id']}")
    graph = text_of(re.search(r'id="plan-viz-graph".*?</svg>', dom, re.DOTALL)[0])
    for shown in ("AccelScan", "AccelBroadcastHashJoin", "AccelHashAggregate", "600,000"):
        assert shown in graph
    for metric in ("peak memory", "spill size", "rows removed by join"):
        assert metric in text_of(dom)
    assert "operators are native" in text_of(dom)


def test_the_tab_lists_a_query_and_shows_its_profile(browse, profile):
    listing = browse("/accel/")
    link = re.search(r'href="(/accel/query/[^"]*)">SELECT a\.k', listing)[1]
    assert "join multiplies" in listing
    details = browse(link)
    assert QUERY in text_of(details)
    assert "made 600,000 rows out of" in text_of(details)
    assert profile["nodes"][0]["name"] in text_of(details)
    for dom in (listing, details):
        assert '<img src="x"' not in dom


def test_the_tab_serves_json(spark, profile):
    url = f"{spark.sparkContext.uiWebUrl}/accel/query/json/?id="
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    assert json.load(direct.open(f"{url}{profile['id']}")) == profile
    with pytest.raises(urllib.error.HTTPError, match="400"):
        direct.open(f"{url}none")
