import matplotlib.pyplot as plt

from tinygnn.cli import main


def test_demo_shows_its_three_claims_and_saves_a_figure(tmp_path, capsys):
    assert main(["demo", "--out", str(tmp_path / "demo.png")]) == 0
    lines = [" ".join(line.split()) for line in capsys.readouterr().out.splitlines()]
    assert float(lines[1].split()[2].rstrip("%")) > 90
    assert "mean [0.5, 0.5] and [0.5, 0.5] sage-mean: cannot" in lines
    assert "sum [1.0, 1.0] and [2.0, 2.0] gin: separates" in lines
    assert "with constant features: WL: cannot gin: cannot" in lines
    assert "with cycle counts: WL: separates gin: separates" in lines
    assert plt.imread(tmp_path / "demo.png").std() > 0
