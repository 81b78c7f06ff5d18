from graph.offline.clustering import cluster_questions


def test_cluster_questions_paraphrases_are_counted_together():
    text_counts = [
        ("Do you sell tents?", 3),
        ("Do you offer gift wrapping?", 2),
        ("hi, is gift wrap available", 2),
        ("?", 9),
    ]
    assert cluster_questions(text_counts) == [("Do you offer gift wrapping?", 4), ("Do you sell tents?", 3)]
