import json
import socket
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise
from pathlib import Path

import pytest
import requests

from tests.projects import Folder
from tests.translate.server import completion, into_german
from tests.translate.supplies import downloaded, english, write_documents
from zxell_assets.project.translate_settings import TranslateSettings
from zxell_assets.translate.documents import translate_documents
from zxell_assets.translate.endpoint import EndpointTranslator
from zxell_assets.translate.sentence_language import identifier
from zxell_assets.translate.translator import Request
from zxell_model.errors import BadInput, ZxellError

TEXT = "The bridge opens in June.\nIt took nine years to build."


def translate(server, text=TEXT, **chosen):
    settings = TranslateSettings(**server.settings | chosen)
    return translate_documents(EndpointTranslator(settings), settings, [text])[0]


def test_each_request_holds_the_end_of_the_previous_chunks_translation(server):
    text = "\n".join(document["text"] for document in english(4))
    result = translate(server, text, source_budgets=(80,) * 4, context_tokens=30)
    assert len(server.requests) == result.chunks > 5
    assert "continues" not in server.requests[0].system
    for before, after in pairwise(server.requests):
        translation = into_german(before.text)
        assert after.system.endswith(translation[-40:])
        assert len(translation) < 300 or translation[:40] not in after.system
    assert "from English into German" in server.requests[0].system


def test_chunks_fit_the_context_window(server):
    translate(server, "\n".join(document["text"] for document in english(6)), context_window=600)
    count = EndpointTranslator(TranslateSettings(**server.settings)).token_starts
    assert all(len(count(each.system + each.text)) + each.body["max_tokens"] <= 600 for each in server.requests)


MISHAPS = {
    "429": lambda exchange: exchange.answer(429),
    "500": lambda exchange: exchange.answer(500),
    "time-out": lambda exchange: time.sleep(0.8),
    "hung up": lambda exchange: None,
    "cut off": lambda exchange: exchange.answer(200, completion("Die Brücke")[:30], Content_Length=500),
    "cut off before its length was taken": lambda exchange: exchange.answer(200, completion("Die Brücke")[:30]),
    "aborted": lambda exchange: exchange.answer(200, completion("Die\nBrücke", "abort")),
    "no choices": lambda exchange: exchange.answer(200, b'{"choices": []}'),
}


@pytest.mark.parametrize("mishap", MISHAPS)
def test_a_failed_request_is_sent_again(server, mishap):
    expected = into_german(TEXT)
    server.mishaps += [MISHAPS[mishap]] * 2
    assert translate(server, timeout_s=0.5).text == expected
    assert len(server.requests) >= 3
    assert {request.text for request in server.requests} == {TEXT}


def test_waits_double_and_follow_retry_after(server):
    server.mishaps += [MISHAPS["500"], MISHAPS["500"], lambda exchange: exchange.answer(429, Retry_After=1)]
    translate(server, backoff_s=0.05)
    waits = [after.arrived - before.arrived for before, after in pairwise(server.requests)]
    assert all(wait >= least for wait, least in zip(waits, (0.05, 0.1, 1), strict=True))


@pytest.mark.parametrize(
    "mishap",
    [
        lambda exchange: exchange.answer(200, completion("Die Brücke öffnet im Juni.\nEs dauerte", "length")),
        lambda exchange: exchange.answer(400, b'{"message": "This model\'s maximum context length is 9 tokens"}'),
    ],
)
def test_a_reply_that_hit_a_limit_is_asked_for_in_halves(server, mishap):
    server.mishaps.append(mishap)
    assert translate(server).text == into_german(TEXT)
    assert [request.text for request in server.requests] == [TEXT, *TEXT.split("\n")]


@pytest.mark.parametrize("message", [{"content": "<think>The user wants"}, {"content": "", "reasoning_content": "So"}])
def test_a_model_that_thinks_its_tokens_away_stops_the_run_and_names_the_setting(server, message):
    server.translate = lambda text: json.dumps({"choices": [{"message": message, "finish_reason": "length"}]}).encode()
    with pytest.raises(BadInput, match="enable_thinking = false"):
        translate(server)


def test_requests_that_crowd_a_shared_context_are_sent_fewer_at_a_time(server):
    alone = threading.Lock()

    def with_room_for_one(exchange):
        if not alone.acquire(blocking=False):
            return exchange.answer(500, b'{"error": {"message": "Context size has been exceeded."}}')
        time.sleep(0.05)
        alone.release()
        exchange.answer(200, completion(into_german(exchange.text)))

    server.mishaps += [with_room_for_one] * 1000
    settings = TranslateSettings(**server.settings, concurrency=8, attempts=1)
    translator = EndpointTranslator(settings)
    with ThreadPoolExecutor(8) as threads:
        results = list(threads.map(lambda _: translate_documents(translator, settings, [TEXT])[0], range(8)))
    assert [result.text for result in results] == [into_german(TEXT)] * 8 and len(server.requests) > 8


def test_an_error_that_only_one_chunk_meets_costs_its_document_and_not_the_run(server):
    def failing_at_a_word(exchange):
        if "June" in exchange.text:
            return exchange.answer(500, b"Failed to parse input")
        exchange.answer(200, completion(into_german(exchange.text)))

    server.mishaps += [failing_at_a_word] * 1000
    assert translate(server).reason == "refused"


@pytest.mark.parametrize("tag", ["tl", "fil"])
def test_a_language_is_spelt_as_the_articles_spell_it(tag):
    settings = TranslateSettings(source_lang="nb", target_lang=tag)
    sentences = ["Jeg vet ikke hva hun mener, men hvordan kan noen være så sikker på dette hver eneste uke?"]
    sentences += ["Ang pamahalaan ay nagpanukala ng pagtatayo ng bagong tulay sa ibabaw ng ilog."]
    assert identifier(None)(sentences) == [settings.source_lang, settings.target_lang]


def test_the_key_comes_from_the_environment_and_is_never_shown(server, monkeypatch):
    monkeypatch.setenv("ZXELL_TRANSLATE_KEY", "made-up-key")
    server.mishaps.append(lambda exchange: exchange.answer(401, b"Incorrect key: made-up-key"))
    with pytest.raises(BadInput, match=r"401.*\n.*ZXELL_TRANSLATE_KEY") as refusal:
        translate(server)
    assert "made-up-key" not in str(refusal.value)
    assert [request.headers["Authorization"] for request in server.requests] == ["Bearer made-up-key"]


def test_a_server_that_stays_away_stops_the_run_and_rejects_nothing(server, tmp_path):
    folder, documents = Folder(tmp_path), english(12)
    folder.configure(translate=server.settings | {"source": write_documents(folder, documents), "concurrency": 3})
    server.mishaps += [MISHAPS["500"]] * 1000
    with pytest.raises(ZxellError, match="failed 8 times in a row: HTTP 500"):
        folder.run("translated_documents")
    server.mishaps.clear()
    server.most_busy, server.translate = 0, lambda text: time.sleep(0.05) or into_german(text)
    folder.run("translated_documents")
    assert folder.query("SELECT count(*) FROM translated_documents") == [(12,)]
    assert 2 <= server.most_busy <= 3


def test_a_real_server_is_understood(tmp_path):
    pytest.importorskip("fastapi", reason='`transformers serve` needs "transformers[serving]"')
    model = str(downloaded(tmp_path, "HuggingFaceTB/SmolLM2-135M-Instruct"))
    with socket.create_server(("127.0.0.1", 0)) as spare:
        port = spare.getsockname()[1]
    command = [
        str(Path(sys.executable).with_name("transformers")),
        "serve",
        model,
        "--host=127.0.0.1",
        f"--port={port}",
    ]
    with pytest.MonkeyPatch.context() as patch, (tmp_path / "log").open("w") as log:
        for name in ("OMP_NUM_THREADS", "HF_HUB_OFFLINE", "HF_HUB_DISABLE_TELEMETRY", "HF_HUB_DISABLE_UPDATE_CHECK"):
            patch.setenv(name, "1")
        process = subprocess.Popen(command, stdout=log, stderr=log)
    try:
        while not _is_up(port):
            assert process.poll() is None, (tmp_path / "log").read_text()
            time.sleep(0.2)
        translator = EndpointTranslator(TranslateSettings(endpoint=f"http://127.0.0.1:{port}/v1", model=model))
        whole, cut = translator.translate([Request("Good morning.", "Hallo.", 60), Request(TEXT, "", 2)])
    finally:
        process.kill()
        process.wait()
    # A model this small knows little German, so only the protocol is judged.
    assert whole.text.strip()
    assert (whole.fault, cut.fault) == (None, "hit_limit")


def _is_up(port):
    try:
        return requests.get(f"http://127.0.0.1:{port}/health", timeout=5).ok
    except requests.RequestException:
        return False
