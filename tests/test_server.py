"""`mhnmt serve`, as its clients see it."""

import http.client
import json
import logging
import os
import re
import signal
import socket
import sys
import tempfile
import threading
from concurrent.futures import ThreadPoolExecutor
from urllib.error import HTTPError

import pytest
import requests
from huggingface_hub import InferenceClient
from libretranslatepy import LibreTranslateAPI
from serving import Model, serving, until
from stand_in import rotated
from tiny import transformer
from word_files import entries, paragraph, run, unzipped, zipped

from hf_mhnmt.cli import main, serve
from hf_mhnmt.server import downloads, lanes
from hf_mhnmt.server.running import Server

LAMP = "I bought a lamp."
FRENCH = "Nous avons acheté une lampe hier soir, et elle éclaire très bien toute la chambre des enfants."
LONG = "We wait here. " + "The lamp is bright. " * 110


@pytest.fixture
def model(tokenizer):
    return Model(tokenizer)


@pytest.fixture
def server(model):
    with serving(model) as running:
        yield running


@pytest.fixture
def pool():
    with ThreadPoolExecutor(8) as threads:
        yield threads


def post(server, q=LAMP, headers=None, **fields):
    return requests.post(
        f"{server.url}/translate", json={"q": q, "source": "en", "target": "de"} | fields, headers=headers
    )


def upload(server, name, content, **fields):
    return requests.post(f"{server.url}/translate_file", {"target": "de"} | fields, files={"file": (name, content)})


def test_libretranslates_client(server):
    client = LibreTranslateAPI(server.url)
    assert client.translate(LAMP, "en", "de") == client.translate(LAMP, "auto", "fr") == rotated(LAMP)
    assert client.detect(FRENCH)[0]["language"] == "fr"
    assert client.languages() == [
        {"code": "en", "name": "English", "targets": ["de", "fr"]},
        {"code": "de", "name": "German", "targets": []},
        {"code": "fr", "name": "French", "targets": []},
    ]


def test_hugging_faces_client(server):
    client = InferenceClient(server.url, token="unused")
    assert client.translation(LAMP).translation_text == rotated(LAMP)
    assert client.translation(LAMP, src_lang="en_XX", tgt_lang="fra_Latn").translation_text == rotated(LAMP)
    with pytest.raises(Exception, match="no model into 'es'"):
        client.translation(LAMP, src_lang="en", tgt_lang="es")


def test_lists_markup_and_our_own_fields(server):
    texts = [LAMP, "", "The door is open."]
    for answer in (
        post(server, texts),
        requests.post(f"{server.url}/translate", {"q": texts, "source": "en", "target": "de"}),
    ):
        assert answer.json() == {"translatedText": list(map(rotated, texts))}
    assert post(server, []).json() == {"translatedText": []}
    assert (
        post(server, f'<p id="a">{LAMP}</p>', format="html").json()["translatedText"]
        == f'<p id="a">{rotated(LAMP)}</p>'
    )
    assert post(server, memory={LAMP: "Ich habe eine Lampe."}).json()["translatedText"] == "Ich habe eine Lampe."
    assert "lamp" in post(server, glossary={"lamp": None}).json()["translatedText"]
    assert post(server).json()["translatedText"] == rotated(LAMP)
    found = post(server, [LAMP, FRENCH], source="auto", target="fr", sentences=True).json()
    assert [each["language"] for each in found["detectedLanguage"]] == ["en", "fr"]
    assert found["translatedText"][1] == FRENCH and found["sentences"][0][0]["source"] == LAMP


def test_a_file_comes_back_in_its_format_and_encoding(server):
    answer = upload(server, "../Büro/notes.md", f"# {LAMP}\r\n\r\n`code`\r\n".encode("utf-16")).json()
    file = requests.get(answer["translatedFileUrl"])
    assert file.content == f"# {rotated(LAMP)}\r\n\r\n`code`\r\n".encode("utf-16")
    assert file.headers["content-disposition"] == "attachment; filename*=UTF-8''notes.de.md"
    assert requests.get(answer["translatedFileUrl"] + "x").status_code == 404


def test_a_word_file(server):
    answer = upload(server, "letter.docx", zipped(entries(paragraph(run(LAMP))))).json()
    assert (
        f">{rotated(LAMP)}<".encode()
        in unzipped(requests.get(answer["translatedFileUrl"]).content)["word/document.xml"]
    )
    assert "Save it as .docx" in upload(server, "letter.doc", b"old").json()["error"]


def test_an_upload_is_told_by_what_it_holds_and_never_by_a_file_of_the_server(server, tmp_path, monkeypatch):
    catalogue, records = json.dumps({"lamp": LAMP}), json.dumps([{"id": "a1", "text": LAMP}])
    monkeypatch.chdir(tmp_path)
    (tmp_path / "a.json").write_text(records)
    (tmp_path / "b.json").write_text(catalogue)
    assert requests.get(upload(server, "a.json", catalogue).json()["translatedFileUrl"]).json() == {
        "lamp": rotated(LAMP)
    }
    assert upload(server, "b.json", records).status_code == 400


def test_translated_files_do_not_pile_up(server, monkeypatch):
    monkeypatch.setattr(downloads, "KEPT_BYTES", 2 * len(LAMP))
    urls = [upload(server, "a.txt", LAMP).json()["translatedFileUrl"] for _ in range(3)]
    assert [requests.get(url).status_code for url in urls] == [404, 200, 200]
    monkeypatch.setattr(downloads, "KEPT_SECONDS", 0)
    url = upload(server, "a.txt", LAMP).json()["translatedFileUrl"]
    until(lambda: requests.get(url).status_code == 404)


def test_bad_input_gets_a_400_that_names_the_cause(server):
    def raw(body, kind="application/json"):
        return requests.post(f"{server.url}/translate", body, headers={"content-type": kind})

    for answer, cause in (
        (post(server, None), "q: Field required"),
        (post(server, [1]), "q: Input should be a valid string"),
        (post(server, target="es"), "no model into 'es'. This server translates en to de, en to fr."),
        (post(server, source="?"), "no model from '?'"),
        (post(server, FRENCH, source="auto"), "q is in French"),
        (post(server, formality="rude"), "formality: Input should be 'auto', 'formal' or 'informal'"),
        (post(server, glossary="/a/file.csv"), "glossary: "),
        (post(server, "\ud800"), "not valid JSON"),
        (raw("[" * 5000), "not valid JSON"),
        (raw("[]"), "a JSON object"),
        (raw("q=%ff", "application/x-www-form-urlencoded"), "not in UTF-8"),
        (raw("q", "multipart/form-data"), "boundary"),
        (raw("q", "multipart/form-data; boundary=x"), "form data"),
        (upload(server, "a.pdf", b"%PDF"), "a.pdf: this format (PDF)"),
        (upload(server, "a.txt", b"Caf\xe9", encoding="utf-8"), "a.txt, line 1: this is not utf-8"),
        (upload(server, "a.po", 'msgid "a"\nnonsense', source="en"), "a.po, line 2"),
        (upload(server, "a.txt", FRENCH, source="en"), "a.txt is in French"),
        (requests.post(f"{server.url}/translate_file", json={"file": "a", "target": "de"}), "multipart"),
    ):
        assert answer.status_code == 400 and cause in answer.json()["error"], cause


def test_requests_share_a_batch_but_no_context_and_no_failure(server, model, pool):
    first = pool.submit(post, server, "We wait.")
    assert model.is_waiting.wait(60)
    documents = [("The lamp is old.", "It is bright."), ("The door is new.", "It is open."), ("We fail.",)]
    answers = [pool.submit(post, server, " ".join(each)) for each in documents]
    until(lambda: server.api.lanes[0].requests == 4)
    model.go.set()
    assert [each.result().status_code for each in (first, *answers)] == [200, 200, 200, 500]
    assert [each.result().json()["translatedText"] for each in answers[:2]] == [
        rotated(" ".join(d)) for d in documents[:2]
    ]
    assert any({"The lamp is old.", "The door is new."} <= set(call) for call in model.pipe.calls)
    post(server, ["It is late.", "It is dark."])
    assert set(model.contexts) == {(second, first) for first, second in documents[:2]}


def test_one_catalogues_translations_do_not_serve_another(server, model, pool):
    pool.submit(post, server, "We wait.")
    assert model.is_waiting.wait(60)
    answers = []
    for target in ("Geheime Lampe.", ""):
        answers.append(pool.submit(upload, server, "a.po", f'msgid "{LAMP}"\nmsgstr "{target}"\n'))
        until(lambda: server.api.lanes[0].requests == 1 + len(answers))
    model.go.set()
    assert rotated(LAMP) in requests.get(answers[1].result().json()["translatedFileUrl"]).text


def test_long_files_neither_block_short_requests_nor_take_their_places(model, pool):
    with serving(model, max_requests=4) as server:
        long = pool.submit(upload, server, "a.txt", LONG)
        assert model.is_waiting.wait(60)
        assert upload(server, "b.txt", LONG).status_code == 429
        assert post(server).json()["translatedText"] == rotated(LAMP)
        model.go.set()
        assert requests.get(long.result().json()["translatedFileUrl"]).text == rotated(LONG)


def test_limits(model, pool):
    with serving(model, max_requests=1, max_characters=20, max_megabytes=1) as server:
        assert post(server, [LAMP, LAMP]).status_code == post(server, memory={LAMP: "a"}).status_code == 413
        assert requests.post(f"{server.url}/translate", iter([b"q" * 600_000] * 2)).status_code == 413
        announced = http.client.HTTPConnection(server.url.removeprefix("http://"))
        announced.request("POST", "/translate_file", headers={"Content-Length": str(10**10)})
        assert announced.getresponse().status == 413
        announced.close()
        waiting = pool.submit(post, server, "We wait.")
        assert model.is_waiting.wait(60)
        refused = post(server)
        assert refused.status_code == 429 and refused.headers["retry-after"]
        assert requests.get(f"{server.url}/health").json() == {"status": "ok"}
        model.go.set()
        assert waiting.result().ok and post(server).ok


@pytest.mark.parametrize("progress", [False, True])
def test_work_is_dropped_when_its_client_has_gone(server, model, progress):
    client = http.client.HTTPConnection(server.url.removeprefix("http://"))
    client.request("POST", "/translate", json.dumps({"q": LONG * 3 + "The end.", "target": "de", "progress": progress}))
    assert model.is_waiting.wait(60)
    client.close()
    until(lambda: not server.guard.requests and not server.api.lanes[1].requests)
    model.go.set()
    assert post(server, " " * lanes.LANE_CHARACTERS[0]).ok
    assert not any("The end." in call for call in model.pipe.calls)


def test_other_sites_are_kept_out(model):
    with serving(model, host_names=["translator"]) as server:
        for headers in (
            {"Origin": "http://site.example"},
            {"Origin": "http://127.0.0.1:1"},
            {"Origin": "null"},
            {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "document"},
            {"Host": "site.example", "Origin": "http://site.example"},
        ):
            assert post(server, headers=headers).status_code == 403
        assert not model.pipe.calls
        for headers in ({"Origin": server.url}, {"Host": "translator:80"}, {"Origin": "moz-extension://id"}):
            answer = post(server, headers=headers)
            assert answer.ok and "access-control-allow-origin" not in answer.headers


def test_a_key_is_needed_for_all_work(model):
    with serving(model, api_key="open sesame") as server:
        assert LibreTranslateAPI(server.url, "open sesame").translate(LAMP, "en", "de") == rotated(LAMP)
        assert InferenceClient(server.url, token="open sesame").translation(LAMP).translation_text == rotated(LAMP)
        with pytest.raises(HTTPError, match="403"):
            LibreTranslateAPI(server.url, "öffne dich").translate(LAMP, "en", "de")
        for path in ("", "translate", "translate_file", "detect"):
            assert requests.post(f"{server.url}/{path}").status_code == 403


def test_no_text_reaches_a_log_or_the_disk(server, caplog, capfd, monkeypatch):
    written, is_watched = [], threading.Event()

    def watch(event, arguments):
        if event == "open" and is_watched.is_set() and arguments[2] & (os.O_WRONLY | os.O_RDWR):
            written.append(arguments[0])

    sys.addaudithook(watch)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    monkeypatch.setattr(tempfile.SpooledTemporaryFile, "rollover", lambda self: written.append("spooled"))
    caplog.set_level(logging.INFO)
    secret = "secret"
    is_watched.set()
    try:
        page = f"<p>The {secret} is here.</p><!-- {'x' * 1_100_000} -->"
        assert requests.get(upload(server, f"{secret}.html", page).json()["translatedFileUrl"]).ok
        assert upload(server, "a.docx", zipped(entries(paragraph(run(f"The {secret} is here."))))).ok
        assert secret not in post(server, f"We fail at the {secret}.").text
        assert post(server, f"{FRENCH[:-1]} {secret}.").json()["warnings"]
        assert requests.post(f"{server.url}/translate", params={"q": secret, "target": "de"}).ok
    finally:
        is_watched.clear()
    logged = caplog.text + "".join(capfd.readouterr())
    assert "RuntimeError" in logged and secret not in logged and not written


def test_the_description_has_every_field_and_no_loose_reference(server):
    text, page = (requests.get(f"{server.url}/{path}").text for path in ("openapi.json", "docs"))
    schemas = json.loads(text)["components"]["schemas"]
    assert set(re.findall(r'"#/components/schemas/(\w+)"', text)) == set(schemas)
    assert {"formality", "glossary", "memory"} < set(schemas["TextRequest"]["properties"])
    assert all(f"<code>{name}</code>" in page for schema in schemas.values() for name in schema["properties"])


def test_a_stopping_server_finishes_a_file_and_lets_it_be_fetched(server, model, pool):
    begun = pool.submit(upload, server, "a.txt", "We wait.")
    assert model.is_waiting.wait(60)
    server.handle_exit(signal.SIGTERM, None)
    assert post(server).status_code == requests.get(f"{server.url}/health").status_code == 503
    model.go.set()
    assert requests.get(begun.result().json()["translatedFileUrl"]).text == rotated("We wait.")
    until(lambda: server.should_exit)


def test_the_command_serves_a_model_until_sigterm(tmp_path, tokenizer, caplog, pool, monkeypatch):
    transformer(vocab_size=len(tokenizer)).save_pretrained(tmp_path)
    tokenizer.save_pretrained(tmp_path)
    monkeypatch.setenv("MHNMT_API_KEY", "key")

    def client():
        until(lambda: "Serving en-de at http://127.0.0.1:" in caplog.text)
        try:
            url = re.search(r"Serving en-de at (\S+)", caplog.text)[1]
            fields = {"q": "Lamp.", "target": "de", "alternatives": 2}
            return [requests.post(f"{url}/translate", fields | {"api_key": key}) for key in ("", "key")]
        finally:
            os.kill(os.getpid(), signal.SIGTERM)

    answers = pool.submit(client)
    assert main(["serve", "--model", str(tmp_path), "--to", "de", "--port", "0"]) == 0
    refused, answer = answers.result()
    assert refused.status_code == 403 and {"translatedText", "alternatives"} < set(answer.json())


@pytest.mark.parametrize(("options", "targets"), [([], ["de", "fr"]), (["--to", "fr"], ["fr"])])
def test_the_command_opens_a_model_for_each_bundled_pair(options, targets, model, monkeypatch):
    opened, served = [], []
    monkeypatch.setattr(serve, "open_translator", lambda own: opened.append(own.target) or model.pipe.translator)
    monkeypatch.setattr(Server, "serve_on", lambda self, _: served.extend(self.api.directions.languages()))
    assert main(["serve", "--port", "0", *options]) == 0
    assert opened == served[0].targets == targets


def test_the_command_names_what_keeps_it_from_starting(capsys, monkeypatch):
    monkeypatch.delenv("MHNMT_API_KEY", raising=False)
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert main(["serve", "--port", str(taken.getsockname()[1])]) == 2
    assert "already in use" in capsys.readouterr().err
    monkeypatch.setattr(socket, "create_server", lambda *_, **__: pytest.fail("It listens."))
    assert main(["serve", "--host", "0.0.0.0"]) == 2
    assert "--no-api-key" in capsys.readouterr().err
    monkeypatch.setitem(sys.modules, "uvicorn", None)
    assert main(["serve"]) == 2
    assert "pip install 'hf_mhnmt[serve]'" in capsys.readouterr().err
