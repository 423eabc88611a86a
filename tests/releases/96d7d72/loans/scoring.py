def decide(rows):
    return rows["income"] - 2 * rows["debt"] + 20 * (rows["home"] == "own") >= 50
