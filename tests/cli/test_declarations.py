from pathlib import Path

from evocf import load

COMMAND = (
    "explain --model scoring:decide --data loans.csv --drop Status --row 0 --label good "
    "--max-evaluations 300 --out why.json"
)
DECLARED = """
increase_only = ["size"]
features.income = { special = [999999] }
features.size = { columns = ["size_s", "size_m", "size_l"], ordered = true }
"""


def test_a_file_declares_special_codes_and_an_ordered_group(evocf, loans):
    flags = {f"size_{size}": (loans.index % 3 == at) + 0 for at, size in enumerate("sml")}
    income = loans["income"].mask(loans.index >= 50, 999_999)
    loans.assign(income=income, **flags).to_csv("loans.csv", index=False)
    assert "income may hold special codes: 999999" in evocf(COMMAND).out

    Path("loan.toml").write_text(DECLARED)
    assert "special codes" not in evocf(f"{COMMAND} --config loan.toml").out
    features = load("why.json").schema.features
    assert features["income"].high == income[:50].max()
    assert features["size"].ordered
