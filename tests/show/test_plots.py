from zxell_assets.show.report.plots import render, timeline


def test_a_timeline_survives_placeholder_dates_and_odd_labels():
    months = {"$\\frac$": {"0001-01-01": 50, "2024-05-01": 50}, "en": {"2024-05-01": 1}}
    languages = [{"lang": lang, "val_from": "2024-05-03", "test_from": ""} for lang in months]

    assert render(timeline, {"languages": languages, "_months": months}).startswith("data:image/png;base64,iVBOR")
