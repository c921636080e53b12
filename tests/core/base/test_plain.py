from bot.core.base.plain import table


def test_a_table_lines_up_wide_characters_and_keeps_each_row_on_one_line():
    rows = [["name", "state", "test"], ["日本語", "\x1b[38:5:1mred\x1b(B", "a\nb"], ["x", "", ""]]
    assert table(rows, indent=" ") == [" name    state  test", " 日本語  red    a b", " x"]
