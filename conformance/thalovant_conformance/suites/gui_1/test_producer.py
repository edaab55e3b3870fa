"""What the client libraries put on the bus."""

import math
from base64 import b64decode
from functools import partial

import pytest

from thalovant_conformance import probes
from thalovant_conformance.drivers.base.trace import Trace
from thalovant_conformance.drivers.components import shipped_skills
from thalovant_conformance.drivers.components.gui_producers import (
    PICTURE,
    Application,
    content,
    pages,
)
from thalovant_conformance.judging import catalogue

SET, SHOW, CLEAR = "gui.value.set", "gui.page.show", "gui.clear.namespace"
PNG = b"\x89PNG\r\n\x1a\n a zebra"

REQUIRED = {
    "SYSTEM_error": ["label"],
    "SYSTEM_text": ["text"],
    "SYSTEM_image": ["image"],
    "SYSTEM_animated_image": ["image"],
    "SYSTEM_table": ["columns", "rows"],
    "SYSTEM_html": ["html"],
    "SYSTEM_url": ["url"],
    "SYSTEM_timer": ["end_time"],
    "SYSTEM_weather": ["current_temp", "condition"],
    "SYSTEM_map": ["latitude", "longitude"],
}
REQUIRED_OF_ITEMS = {"SYSTEM_list": "title", "SYSTEM_grid": "image"}
TYPES = {
    (str,): "label detail text title image caption fill html url condition icon location",
    (bool,): "success sleeping count_up",
    (int, float): "end_time current_temp min_temp max_temp latitude longitude zoom",
    (list,): "items columns rows",
}


@pytest.fixture
def client(bench):
    """For templates that only ovos-gui-api-client has a call for."""
    return Application(bench, "api-client")


@pytest.fixture
def picture(bench):
    path = bench.folder / "zebra.png"
    path.write_bytes(PNG)
    return str(path)


def show_and_clear(gui):
    gui.show_text("hello")
    gui.clear()


def all_traffic(app):
    return Trace(message for trace in app.show_everything().values() for message in trace)


@pytest.mark.clause("GUI-1/2.3/protocol-emitted-without-display")
def test_messages_go_out_with_nobody_to_draw_them(app):
    trace = app.run(lambda gui: gui.show_text("hello"))

    trace.some(SET, text="hello")
    trace.one(SHOW)


@pytest.mark.clause("GUI-1/3.1/no-invented-templates")
def test_every_template_is_from_the_catalogue(app):
    known = {shape.name for shape in catalogue.load().specs["GUI-1"].shapes}

    assert sorted(set(pages(all_traffic(app))) - known) == []


@pytest.mark.clause("GUI-1/4.2/first-page-is-a-template")
def test_first_page_has_the_reserved_prefix(app):
    shows = all_traffic(app).every(SHOW, lambda m: m.data["page_names"][0].startswith("SYSTEM_"))

    assert all(isinstance(show.data["page_names"], list) for show in shows)


@pytest.mark.clause("GUI-1/4.2/first-page-is-a-template")
@pytest.mark.one_session("The skill displays on the device alone.")
def test_published_skills_first_page_has_the_reserved_prefix(bench):
    bench.session_id = "default"

    traces = list(shipped_skills.run_handlers(bench, "parrot"))

    firsts = [show.data["page_names"][0] for trace in traces for show in trace.all(SHOW)]
    if not firsts:
        probes.guard("display", "this ovos-skill-parrot shows nothing")
    assert [name for name in firsts if not name.startswith("SYSTEM_")] == []


@pytest.mark.clause("GUI-1/3.3/value-types")
def test_keys_have_their_types(app):
    for template, trace in app.show_everything().items():
        values = content(trace)
        for types, keys in TYPES.items():
            for key in set(keys.split()) & set(values):
                assert type(values[key]) in types, (template, key)


@pytest.mark.clause("GUI-1/3.3/value-types")
def test_numbers_are_finite(bench, client):
    client.attempt("show_weather", math.nan, -math.inf, 25, "Sunny")
    client.attempt("show_map", math.nan, math.inf)
    client.attempt("show_timer", math.inf)

    updates = bench.everything().some(SET)
    numbers = [v for m in updates for v in m.data.values() if isinstance(v, float)]
    assert all(map(math.isfinite, numbers)), numbers


@pytest.mark.clause("GUI-1/3.3/null-only-removes")
def test_null_is_sent_only_to_delete(app):
    never_set = app.run(lambda gui: gui.show_text("hello"))
    app.run(lambda gui: gui.show_text("hello", "Greeting"))
    dropped = app.run(lambda gui: gui.show_text("hello"))

    never_set.every(SET, lambda m: "title" not in m.data)
    dropped.some(SET, title=None)


@pytest.mark.clause("GUI-1/3.3/null-only-removes")
def test_no_template_sends_null_for_a_key_never_set(app):
    ever_set, needless = {"__idle"}, set()

    for update in all_traffic(app).some(SET):
        ever_set |= {key for key, value in update.data.items() if value is not None}
        needless |= set(update.data) - ever_set

    assert sorted(needless) == []


@pytest.mark.clause("GUI-1/3.3/null-only-removes")
def test_no_null_is_sent_for_a_value_that_never_went_out(app):
    def show_untitled(gui):
        gui["title"] = "Greeting"
        gui.show_text("hello")

    titles = [m.data["title"] for m in app.run(show_untitled).some(SET) if "title" in m.data]

    assert titles[:1] != [None]


@pytest.mark.clause("GUI-1/3.3/idle-is-never-null")
def test_unset_persistence_is_left_out(app):
    show = app.run(lambda gui: gui.show_text("hello")).one(SHOW)

    assert show.data.get("__idle", "left out") is not None


@pytest.mark.clause("GUI-1/3.4/required-keys-are-supplied")
def test_required_keys_arrive_before_the_show(app):
    for template, trace in app.show_everything().items():
        values = content(trace)
        assert set(REQUIRED.get(template, ())) <= set(values), template
        if template in REQUIRED_OF_ITEMS:
            assert all(REQUIRED_OF_ITEMS[template] in item for item in values["items"])


@pytest.mark.clause("GUI-1/3.4/required-keys-are-supplied")
@pytest.mark.one_session("A message that loses its session lands in the default one.")
def test_required_keys_reach_the_session_of_a_show_from_a_nested_helper(bench, client):
    def descend(gui, depth):
        return descend(gui, depth - 1) if depth else gui.show_text("hello")

    # Deepest first: keys stay, so an earlier show in the session would supply them.
    for depth in reversed(range(9)):
        client.run(partial(descend, depth=depth))

    traffic = bench.everything().of_session(bench.session_id)
    assert "text" in content(traffic)


@pytest.mark.clause("GUI-1/3.4/application-never-requests-idle")
def test_showing_and_releasing_never_ask_for_the_resting_display(app):
    assert "SYSTEM_idle" not in pages(all_traffic(app))


@pytest.mark.clause("GUI-1/3.4/table-rows-match-columns")
def test_ragged_table_never_reaches_the_bus(client):
    good = client.attempt("show_table", ["tea", "minutes"], [["green", 2]])
    assert content(good)["rows"] == [["green", 2]]

    for odd in (["black"], ["black", 4, "milk"], []):
        ragged = client.attempt("show_table", ["tea", "minutes"], [["green", 2], odd])

        ragged.every(SET, lambda m: all(len(row) == 2 for row in m.data.get("rows", [])))


@pytest.mark.clause("GUI-1/3.4/table-rows-match-columns")
def test_table_is_never_ragged_while_a_wider_one_replaces_it(client):
    client.run(lambda gui: gui.show_table(["tea"], [["green"]]))

    trace = client.run(lambda gui: gui.show_table(["tea", "minutes"], [["black", 4]]))

    shapes = {(len(m.data["columns"]), len(m.data["rows"][0])) for m in trace.some(SET)}
    assert sorted(shapes - {(1, 1)}) == [(2, 2)]


@pytest.mark.clause("GUI-1/3.4/reserved-templates-are-not-emitted")
def test_prompts_use_no_reserved_template(bench, app):
    app.show_everything()
    app.attempt("show_confirm", "More tea?")
    app.attempt("show_select", [{"label": "green", "value": 1}])

    assert not {"SYSTEM_confirm", "SYSTEM_select"} & set(pages(bench.everything()))


def images_sent(bench, app, *sources):
    """The image keys' values, once each source has been given to each call that takes one."""
    for source in sources:
        app.attempt("show_image", source)
        app.attempt("show_animated_image", source)
        app.attempt("show_weather", 20, 15, 25, "Sunny", icon=source)
        app.attempt("show_list", [{"title": "zebra", "image": source}])
        app.attempt("show_grid", [{"image": source}])

    updates = [update.data for update in bench.everything().some(SET)]
    holders = [*updates, *(item for data in updates for item in data.get("items", []))]
    return {holder.get(key) for holder in holders for key in ("image", "icon")} - {None}


@pytest.mark.clause("GUI-1/3.5/images-are-urls-or-data-uris")
def test_no_file_path_stands_for_an_image(bench, app, picture):
    images = images_sent(bench, app, PICTURE, picture)

    assert PICTURE in images
    assert not [i for i in images if not i.startswith(("http://", "https://", "data:"))]


@pytest.mark.clause("GUI-1/3.5/local-asset-becomes-data-uri")
def test_local_picture_travels_inline(app, picture):
    image = content(app.run(lambda gui: gui.show_image(picture))).get("image", "")

    assert image.startswith("data:image/png;base64,")
    assert b64decode(image.partition(",")[2]) == PNG


@pytest.mark.clause("GUI-1/3.5/local-asset-becomes-data-uri")
def test_every_call_inlines_a_local_picture(bench, app, picture):
    inlined = {image.startswith("data:") for image in images_sent(bench, app, picture)}

    assert inlined == {True}


@pytest.mark.clause("GUI-1/3.6/prefer-semantic-templates")
def test_raw_templates_are_used_only_on_request(app):
    for template, trace in app.show_everything().items():
        if template not in ("SYSTEM_html", "SYSTEM_url"):
            assert not pages(trace)[0].lower().startswith(("system_html", "system_url"))


@pytest.mark.clause("GUI-1/4.1/every-message-has-from", "GUI-1/4.1/from-is-own-namespace")
def test_every_message_names_its_producer(app):
    trace = all_traffic(app)

    for topic in (SET, SHOW, CLEAR):
        trace.every(topic, lambda m: m.data["__from"] == app.skill.skill_id)


@pytest.mark.clause("GUI-1/4.1/no-dunder-content-keys")
def test_content_keys_stay_out_of_the_reserved_space(bench, app):
    app.show_everything()

    keys = {key for update in bench.everything().some(SET) for key in update.data}
    assert {key for key in keys if key.startswith("__")} <= {"__from", "__idle"}


@pytest.mark.clause("GUI-1/8.1/carry-interaction-session")
def test_messages_stay_in_the_session_of_the_interaction(bench, app):
    trace = app.run(show_and_clear)

    for topic in (SET, SHOW, CLEAR):
        trace.every(topic, lambda m: m.session["session_id"] == bench.session_id)


@pytest.mark.clause("GUI-1/8.2/batch-value-changes")
def test_keys_of_one_card_travel_together(app):
    trace = app.run(lambda gui: gui.show_image(PICTURE, "A zebra", "Zoo"))

    trace.one(SET)
    trace.one(SET, image=PICTURE, caption="A zebra", title="Zoo")


@pytest.mark.clause("GUI-1/8.2/batch-value-changes")
def test_keys_of_a_second_card_travel_together(app):
    app.run(lambda gui: gui.show_text("hello", "Greeting"))

    trace = app.run(lambda gui: gui.show_text("bye", "Farewell"))

    cards = {(update.data["text"], update.data["title"]) for update in trace.some(SET)}
    assert sorted(cards) == [("bye", "Farewell")]


@pytest.mark.clause("GUI-1/8.2/clear-when-done")
def test_release_clears_the_namespace(app):
    app.run(lambda gui: gui.show_text("hello"))

    assert app.run(lambda gui: gui.release()).one(CLEAR).data["__from"] == app.skill.skill_id
