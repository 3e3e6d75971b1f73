"""Join sets with SetSimilaritySearch. Usage: jaccard_sss.py INPUT THRESHOLD OUTPUT"""

import sys

from SetSimilaritySearch import all_pairs


def main() -> None:
    source, threshold, target = sys.argv[1:]
    with open(source, encoding="utf-8") as lines:
        numbered = [(number, line.split()) for number, line in enumerate(lines, 1) if line.strip()]
    pairs = all_pairs([tokens for _, tokens in numbered], "jaccard", float(threshold))
    with open(target, "w", encoding="utf-8") as out:
        out.write("left,right,similarity\n")
        out.writelines(f"{numbered[y][0]},{numbered[x][0]},{similarity}\n" for x, y, similarity in pairs)


if __name__ == "__main__":
    main()
