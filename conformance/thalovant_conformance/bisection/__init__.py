"""`bisect`: finding the release that flipped a clause."""
