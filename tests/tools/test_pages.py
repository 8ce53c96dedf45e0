"""Every connection here goes to the test's own loopback server. Other addresses meet only `is_public`."""

import gzip
import ssl

import pytest
import trustme
from support.toolbench import open_bench

from gofer.tools.pages import is_public, read_page

PROSE = "The café by the harbour opens at dawn, when the tide turns and the boats come in. " * 5
ARTICLE = f"""<html><head><title>Tides</title><script>track()</script></head><body>
<nav><a href="/">Home</a> <a href="/shop">Shop</a></nav><article><p>{PROSE}</p></article></body></html>"""
PLAIN = {"Content-Type": "text/plain"}


@pytest.fixture
def site(bench):
    """The loopback server under an allowed name, and under one that is not."""
    bench.names = {"site.test": [bench.fake.host], "inside.test": [bench.fake.host]}
    bench.configure(allowed_hosts=("site.test",))
    return lambda *page, **options: bench.fake.add_page(*page, **options).replace(bench.fake.host, "site.test")


def test_main_text_with_title_and_source(bench, site):
    url = site("/tides", ARTICLE)
    result = bench.run(read_page, url=url)
    assert result.text == f"Tides\n\n{PROSE.strip()}\n\nSource: {url}"
    assert result.untrusted


@pytest.mark.parametrize(
    ("body", "kind"),
    [
        (ARTICLE.encode("cp1252"), "text/html; charset=windows-1252"),
        (ARTICLE.encode("utf-8-sig"), "text/html"),
        (PROSE.encode("utf-8-sig"), "text/plain"),
    ],
    ids=["cp1252", "html with a BOM", "text with a BOM"],
)
def test_character_sets(bench, site, body, kind):
    text = bench.run(read_page, url=site("/a", body, headers={"Content-Type": kind})).text
    assert text.removeprefix("Tides\n\n").startswith("The café")


def test_a_long_page_comes_in_parts_from_one_download(bench, site):
    url = site("/long", "a" * 10_000 + "b" * 5, headers=PLAIN)
    assert bench.run(read_page, url=url).text.startswith("a" * 10_000 + "\n\n[Part 1 of 2.]")
    assert (
        bench.run(read_page, url=url, part=2).text == f"bbbbb\n\n[Part 2 of 2.]\n\nSource: {url} (fetched at 08:00 UTC)"
    )
    assert "the last is 2" in bench.failure(read_page, url=url, part=3)
    assert len(bench.fake.requests) == 1


@pytest.mark.parametrize(
    ("page", "problem"),
    [
        ({"body": "Gone", "status": 404}, "no such page"),
        ({"body": "No", "status": 403}, "refused"),
        ({"body": "Oops", "status": 500}, "not working"),
        ({"body": b"%PDF", "headers": {"Content-Type": "application/pdf"}}, "cannot read PDFs"),
        ({"body": "<html><body><script>draw()</script></body></html>"}, "no text"),
        ({"body": "<br>" * 130_000}, "60,000 elements"),
        ({"body": gzip.compress(bytes(6_000_000)), "headers": {"Content-Encoding": "gzip"}}, "larger than 5 MB"),
        ({"body": "", "status": 302, "headers": {"Location": "page"}}, "redirects more than 5 times"),
        ({"body": "", "status": 302, "headers": {"Location": "ftp://site.test/"}}, "only http and https"),
    ],
)
def test_pages_that_cannot_be_read(bench, site, page, problem):
    url = site("/page", **page)
    message = bench.failure(read_page, url=url)
    assert url in message
    assert problem in message


def test_a_slow_page(bench):
    bench.configure(allowed_hosts=(bench.fake.host,), seconds=0.05)
    bench.fake.faults["pages"] = "slow"
    assert "did not answer within" in bench.failure(read_page, url=bench.fake.add_page("/a", ARTICLE))


@pytest.mark.parametrize("host", ["127.0.0.1", "inside.test"])
def test_a_local_address_is_refused_directly_and_after_a_redirect(bench, site, host):
    private = site("/private", ARTICLE).replace("site.test", host)
    assert "allowed_hosts" in bench.failure(read_page, url=private)
    assert "allowed_hosts" in bench.failure(read_page, url=site("/go", "", 302, {"Location": private}))
    assert [request.path for request in bench.fake.requests] == ["/go"]


def test_a_host_can_be_allowed_on_one_port(bench):
    url = bench.fake.add_page("/a", ARTICLE)
    bench.configure(allowed_hosts=(f"{bench.fake.host}:{bench.fake.port + 1}",))
    assert "allowed_hosts" in bench.failure(read_page, url=url)
    bench.configure(allowed_hosts=(f"{bench.fake.host}:{bench.fake.port}",))
    assert "café" in bench.run(read_page, url=url).text


def test_the_connection_goes_to_the_address_that_was_checked(bench, site):
    site("/new", ARTICLE)
    result = bench.run(read_page, url=site("/old", "", 301, {"Location": "new"}))
    assert result.data["url"] == f"http://site.test:{bench.fake.port}/pages/new"
    assert bench.look_ups == ["site.test", "site.test"]
    assert {request.headers["Host"] for request in bench.fake.requests} == {f"site.test:{bench.fake.port}"}


def test_the_certificate_is_checked_against_each_name(monkeypatch, tmp_path):
    authority, tls = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("site.test").configure_cert(tls)
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "ca.pem"))
    with open_bench(tls) as bench:
        bench.names = {"site.test": [bench.fake.host], "other.test": [bench.fake.host]}
        bench.configure(allowed_hosts=tuple(bench.names))
        bench.fake.add_page("/a", ARTICLE)
        assert "café" in bench.run(read_page, url=f"site.test:{bench.fake.port}/pages/a").text
        assert "certificate" in bench.failure(read_page, url=f"https://other.test:{bench.fake.port}/pages/a")


@pytest.mark.parametrize("url", ["file:///notes.txt", "http://me:secret@site.test/", "http://", "http://site.test:x"])
def test_other_kinds_of_address_are_not_looked_up(bench, url):
    assert url in bench.failure(read_page, url=url)
    assert not bench.look_ups


def test_an_unknown_name(bench):
    assert "name was not found" in bench.failure(read_page, url="https://unknown.test/")


def test_which_addresses_are_public():
    private = (
        "127.0.0.2 0.0.0.0 10.1.2.3 172.16.0.1 192.168.1.1 169.254.0.1 100.64.0.1 224.0.0.1 "
        ":: ::1 fe80::1 fd00::1 fec0::1 ff0e::1 ::10.1.2.3 ::ffff:10.1.2.3 64:ff9b::10.1.2.3 2002:a01:203::"
    )
    public = ["11.1.2.3", "2a00::1", "::ffff:11.1.2.3", "64:ff9b::11.1.2.3"]
    assert list(filter(is_public, private.split() + public)) == public
