"""A login sends what a browser would."""

import pytest
from scrapy.http import HtmlResponse

from crawler.logins.form import LoginError, password_field, submission
from dust.rules.profile import Login

URL = "http://a.test/in/here?next=1"
BOTH = "<input name=u><input name=w type=password>"


def page_of(markup, charset="utf-8"):
    headers = {"Content-Type": f"text/html; charset={charset}"}
    return HtmlResponse(URL, body=markup.encode(charset), headers=headers)


def sent(markup, charset="utf-8", **fields):
    login = Login(URL, tuple(({"u": "ada", "w": "pw"} | fields).items()))
    return submission(page_of(markup, charset), login, lambda url: True)


def form(inside="", attributes="action=/s"):
    return f"<form method=POST {attributes}>{BOTH}{inside}</form>"


@pytest.mark.parametrize(
    ("inside", "more"),
    [
        ("<button name=go>Go</button>", "&go="),
        ("<input type=SUBMIT name=go>", "&go=Submit"),
        ("<button type=button name=a>Show</button><button type=odd name=b value=1>", "&b=1"),
        ("<input type=reset name=a><input type=button name=b value=1>", ""),
        ("<button name=a disabled></button><button name=b></button><button name=c>", "&b="),
        ("<button name=a>Register</button><button name=b>Enter</button>", "&b="),
        ("<input type=image name=go value=1>", "&go.x=0&go.y=0"),
        ("<input type=Image>", "&x=0&y=0"),
        ("<input name=a value=1 disabled><input name=b readonly>", "&b="),
        ("<fieldset disabled><legend><input name=a></legend><input name=b></fieldset>", "&a="),
        ("<input type=checkbox name=a checked><input type=CheckBox name=b>", "&a=on"),
        ("<input type=radio name=a value=1><input type=radio name=a value=2 checked>", "&a=2"),
        ("<select name=a><option disabled>1<option> b  c </select>", "&a=b+c"),
        ("<select name=a multiple><option selected>1<option>2<option selected>3", "&a=1&a=3"),
        ("<select name=a><option selected disabled>1<option>2</select>", ""),
        ("<textarea name=a>\n1\n2</textarea>", "&a=1%0D%0A2"),
        ("<input type=hidden name=_charset_>", "&_charset_=UTF-8"),
        ("<input name=a form=other><template><input name=b></template>", ""),
    ],
)
def test_what_is_sent(inside, more):
    assert sent(form(inside)).body.decode() == f"u=ada&w=pw{more}"


def test_the_fields_choose_the_button_and_the_button_the_address():
    buttons = "<button name=do value=a></button><button name=do value=b formaction=/b></button>"
    request = sent(form(f"{buttons}<button name=other formaction=/c></button>"), do="b")
    assert (request.url, request.body) == ("http://a.test/b", b"u=ada&w=pw&do=b")
    assert sent(form(f"{buttons}<button name=other>"), other="1").body == b"u=ada&w=pw&other=1"


def test_controls_outside_the_form_and_in_capitals():
    markup = "<input form=f name=n value=7><form id=f method=post><input name=u></form>"
    markup += "<INPUT form=f name=w TYPE=Password><button form=f name=go>"
    assert sent(markup).body == b"n=7&u=ada&w=pw&go="
    assert password_field(page_of(markup), Login(URL, (("w", "pw"),))) == "w"


def test_a_form_between_a_table_and_its_rows():
    markup = f"<table><form method=post><input type=hidden name=n><tr><td>{BOTH}</tr></form>"
    assert sent(markup).body == b"n=&u=ada&w=pw"


@pytest.mark.parametrize(
    ("action", "url"),
    [("", URL), ("action=''", URL), ("action=' s '", "http://a.test/base/s")],
)
def test_only_an_action_follows_the_base(action, url):
    assert sent(f"<base href=/base/>{form('', action)}").url == url


@pytest.mark.parametrize(
    ("charset", "attributes", "word"),
    [
        ("iso-8859-1", "", b"%E4%26%231078%3B"),
        ("iso-8859-1", "accept-charset='odd hex utf-8'", b"%C3%A4%D0%B6"),
        ("utf-16", "", b"%C3%A4%D0%B6"),
    ],
)
def test_the_charset(charset, attributes, word):
    assert sent(form("", attributes), charset, w="äж").body == b"u=ada&w=" + word


def test_a_multipart_form():
    request = sent(form("", "enctype=Multipart/Form-Data"))
    assert request.headers["Content-Type"].startswith(b"multipart/form-data; boundary=")
    assert b'name="w"\r\n\r\npw\r\n' in request.body


@pytest.mark.parametrize(
    "other",
    [
        form("", "action=/register"),
        form("<button>Create an account</button>", "action=/x"),
        form("<input type=password name=again>", "action=/x"),
        form("<input type=email name=mail>", "action=/x"),
        form("", "action=/x").replace("password", "password autocomplete=new-password"),
        "<form method=post action=/x><input name=u><input name=w></form>",
    ],
)
def test_the_password_goes_to_no_other_form(other):
    assert sent(other + form()).url == sent(form() + other).url == "http://a.test/s"


def test_forms_that_look_alike_need_a_field_that_tells_them_apart():
    markup = form("", "action=/x") + form("<button name=go value=1>")
    with pytest.raises(LoginError, match="look alike"):
        sent(markup)
    assert sent(markup, go="1").url == sent(form() + form()).url == "http://a.test/s"


@pytest.mark.parametrize(
    ("markup", "message"),
    [
        ("", "has no form"),
        (form("<button formmethod=get>"), "into a URL"),
        (form("", "action=javascript:go()"), "no http address"),
        ("<form><input name=u><input type=password name=p>", "has the fields p, u, not u, w"),
    ],
)
def test_a_form_that_cannot_be_sent(markup, message):
    with pytest.raises(LoginError, match=message):
        sent(markup)
