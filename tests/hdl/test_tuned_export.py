import re


def test_the_tuned_export_keeps_the_ports_the_names_and_the_general_shop(sparring, tmp_path):
    def export(*options):
        assert sparring("export", "--out", "rtl", *options).returncode == 0
        return [(tmp_path / "rtl" / name).read_text() for name in ("game_top.v", "shop.v")]

    (default_top, default_shop), (top, shop) = export(), export("--tuned")

    assert shop == default_shop
    assert top != default_top
    assert re.search(r"module game_top\(.*?\);", default_top, re.S)[0] in top
    assert re.findall(r"^ *shop (\w+) \(", top, re.M) == ["shop_p1", "shop_p2"]
    assert "wire [6:0] p1_discount_mult;" in top and "wire [6:0] p2_discount_mult;" in top


def test_export_leaves_somebodys_own_verilog_alone(sparring, tmp_path):
    (tmp_path / "shop.v").write_text("module shop; endmodule\n")
    done = sparring("export", "--tuned", "--out", ".")
    assert done.returncode == 2
    assert "shop.v: is not an earlier export" in done.stderr
    assert [path.read_text() for path in tmp_path.iterdir()] == ["module shop; endmodule\n"]
