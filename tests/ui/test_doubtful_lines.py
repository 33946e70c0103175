"""A visitor keeps or drops the doubtful lines of an upload."""

from streamlit.testing.v1 import AppTest

from audit_core.ui.files.uploads import Upload

ROWS = [(job, 900 + 37 * row) for row, job in enumerate("abc" * 8)]
TEXT = "job,pay\n" + "".join(f"{job},{pay}\n" for job, pay in ROWS) + f"Total,{sum(pay for _, pay in ROWS)}\nNote,\n"


def page():
    import streamlit as st

    from audit_core.ui.files import tables
    from audit_core.ui.widgets.text import errors_shown_here

    st.session_state["chosen"] = None
    if not st.session_state.get("elsewhere"):
        with errors_shown_here():
            st.session_state["chosen"] = tables.choose_table()


def test_the_choice_is_repeated_kept_undone_and_goes_with_its_file():
    app = AppTest.from_function(page, default_timeout=60)
    app.session_state["upload:table"] = Upload("staff.csv", "first", TEXT.encode())

    def shown():
        assert not app.run().exception
        return [text.value.partition(" |")[0] for text in app.text]

    assert shown() == ["Line 26: Total", "Line 27: Note"] and app.session_state["chosen"] is None
    app.button(key="table:drop_lines:26").click()
    assert shown() == ["Line 27: Note"]
    app.button(key="table:keep_lines:27").click()
    for elsewhere in (False, True, False):
        app.session_state["elsewhere"] = elsewhere
        assert shown() == []
    mixed = app.session_state["chosen"]
    assert (len(mixed.raw.frame), mixed.origin["drop_lines"], mixed.origin["keep_lines"]) == (25, "26", "27")
    next(button for button in app.button if button.label == "Undo").click()
    assert len(shown()) == 2
    app.button(key="table:drop_lines:26-27").click().run()
    dropped = app.session_state["chosen"]
    assert (len(dropped.raw.frame), dropped.origin["drop_lines"]) == (24, "26-27") and dropped.key != mixed.key
    app.session_state["upload:table"] = Upload("staff.csv", "second", TEXT.encode())
    assert len(shown()) == 2


def test_a_header_that_may_be_a_record_is_confirmed_before_the_lines_below_it():
    app = AppTest.from_function(page, default_timeout=60)
    text = "Beruf,Ort\n" + "Koch,Bonn\nArzt,Ulm\n" * 9 + "Vertraulich,\n"
    app.session_state["upload:table"] = Upload("staff.csv", "first", text.encode())
    assert [each.value for each in app.run().text] == ["Line 1: Beruf | Ort"] and app.session_state["chosen"] is None
    app.button(key="header:first").click().run()
    app.button(key="table:drop_lines:20").click().run()
    origin = app.session_state["chosen"].origin
    assert (origin["columns"], origin["keep_lines"], origin["drop_lines"]) == (["Beruf", "Ort"], "1", "20")
