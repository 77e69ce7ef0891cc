import pytest

from crawler.errors import UserError
from crawler.spiders.seeds import Seeds

URLS = ["https://a.example/x,y?q=1", "https://b.example/caf%C3%A9"]


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("https://a.example/x,y?q=1\nhttps://b.example/café\n", "utf-8"),
        ("https://a.example/x,y?q=1\r\nhttps://b.example/café", "utf-8-sig"),
        ("https://a.example/x,y?q=1\r\nhttps://b.example/café\r\n", "utf-16"),
        ("https://a.example/x,y?q=1\rhttps://b.example/café\r", "cp1252"),
        ("Our seeds\n\nURL\n  HTTPS://A.example/x,y?q=1#top \n;;\n# no\nb.example/café", "utf-8"),
        ('url,note\n"https://a.example/x,y?q=1",one\n"https://b.example/café",two\n', "utf-8"),
        ("url;note\nhttps://a.example/x,y?q=1;one\nhttps://b.example/café;two\n", "utf-8"),
        ("```\n`https://a.example/x,y?q=1`\nhttps://b.example/café\n```\n", "utf-8"),
        ("name\turl\nA\thttps://a.example/x,y?q=1\nB\thttps://b.example/café\n", "utf-8"),
    ],
)
def test_a_file_as_people_save_it(tmp_path, text, encoding):
    (tmp_path / "seeds").write_bytes(text.encode(encoding))
    assert Seeds(None, str(tmp_path / "seeds")).urls == URLS


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "holds no URL"),
        ("https://a.example/\nnonsense\n", "line 2: 'nonsense' is not"),
        ("ftp://me:pw@a.example/\n", "line 1: 'ftp://…@a.example/' is not"),
    ],
)
def test_a_bad_file_is_refused_with_its_line(tmp_path, text, message):
    (tmp_path / "seeds").write_text(text)
    with pytest.raises(UserError, match=message):
        Seeds(None, str(tmp_path / "seeds"))


def test_a_bare_host_gets_the_usual_scheme():
    urls = Seeds("example.org/a localhost:8000", None).urls
    assert urls == ["https://example.org/a", "http://localhost:8000/"]
