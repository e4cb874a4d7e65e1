/** From this length on, difflib never starts a match on a character that is over 1% of the second text. */
const AUTOJUNK_LENGTH = 200;

/** Computes Python's `difflib.SequenceMatcher(None, a, b).ratio()`, efficiently for many `a` against one `b`. */
export class Similarity {
  readonly #letters = new Map<string, number>();
  #b: Int32Array = new Int32Array(0);
  /** Each letter's last position in `b`, and for each position the previous one with that letter. -1 means none. */
  #last = new Int32Array(256).fill(-1);
  #before = new Int32Array(0);
  /** At index j + 1, the length of the match that ends at `b[j]`, and the row of `a` in which it was found. */
  #lengths = new Int32Array(0);
  #rows = new Int32Array(0);
  #row = 0;

  /** Maps a text's code points to small integers, counting from 0. */
  encode(text: string): Int32Array {
    const letters = this.#letters;
    const codes = Int32Array.from(text, (letter) => letters.get(letter) ?? letters.set(letter, letters.size).size - 1);
    if (letters.size > this.#last.length) this.#last = new Int32Array(2 * letters.size).fill(-1);
    return codes;
  }

  /** Sets the second text. Call it after the texts have been encoded. */
  against(b: Int32Array): this {
    const last = this.#last;
    for (let j = 0; j < this.#b.length; j++) last[this.#b[j]] = -1;
    this.#b = b;
    if (b.length >= this.#before.length || this.#row > 2 ** 30) {
      [this.#before, this.#lengths, this.#rows] = [0, 0, 0].map(() => new Int32Array(2 * b.length + 2));
      this.#row = 0;
    }
    for (let j = 0; j < b.length; j++) {
      this.#before[j] = last[b[j]];
      last[b[j]] = j;
    }
    if (b.length < AUTOJUNK_LENGTH) return this;
    const counts = new Map<number, number>();
    for (const letter of b) counts.set(letter, (counts.get(letter) ?? 0) + 1);
    for (const [letter, count] of counts) if (count > Math.floor(b.length / 100) + 1) last[letter] = -1;
    return this;
  }

  ratio(a: Int32Array): number {
    const total = a.length + this.#b.length;
    return total === 0 ? 1 : 2 * this.matches(a) / total;
  }

  /** Returns the number of characters that `a` shares with the second text. */
  matches(a: Int32Array): number {
    return this.#countMatches(a, 0, a.length, 0, this.#b.length);
  }

  /** Counts the earliest longest match, and then recursively the matches to its left and right. */
  #countMatches(a: Int32Array, aStart: number, aEnd: number, bStart: number, bEnd: number): number {
    const b = this.#b, last = this.#last, before = this.#before, lengths = this.#lengths, rows = this.#rows;
    let total = 0;
    while (aStart < aEnd && bStart < bEnd) {
      let size = 0, endI = aStart - 1, endJ = bStart - 1, row = this.#row + 1;
      for (let i = aStart; i < aEnd; i++) {
        row++;
        for (let j = last[a[i]]; j >= bStart; j = before[j]) {
          if (j >= bEnd) continue;
          const length = rows[j] === row - 1 ? lengths[j] + 1 : 1;
          lengths[j + 1] = length;
          rows[j + 1] = row;
          if (length > size || length === size && endI === i) {
            size = length;
            endI = i;
            endJ = j;
          }
        }
      }
      this.#row = row;
      let i = endI + 1 - size, j = endJ + 1 - size;
      // Extend the match over the frequent characters, which cannot start a match.
      for (; i > aStart && j > bStart && a[i - 1] === b[j - 1]; i--, j--) size++;
      while (i + size < aEnd && j + size < bEnd && a[i + size] === b[j + size]) size++;
      if (size === 0) break;
      total += size;
      if (i > aStart && j > bStart) total += this.#countMatches(a, aStart, i, bStart, j);
      aStart = i + size;
      bStart = j + size;
    }
    return total;
  }
}
