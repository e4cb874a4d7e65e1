/** Enforces limits on requests and tokens over a sliding minute. */
export class Meter {
  readonly #rpm: number;
  readonly #tpm: number;
  readonly #minute: { at: number; tokens: number }[] = [];
  #tokens = 0;

  constructor(rpm = Infinity, tpm = Infinity) {
    this.#rpm = rpm;
    this.#tpm = tpm;
  }

  /** Counts a request and returns 0, or returns the seconds until it is worth sending again. */
  admit(at: number, tokens: number): number {
    while (this.#minute.length > 0 && this.#minute[0].at <= at - 60_000) this.#tokens -= this.#minute.shift()!.tokens;
    if (this.#minute.length > 0 && (this.#minute.length >= this.#rpm || this.#tokens + tokens > this.#tpm)) {
      return Math.ceil((this.#minute[0].at + 60_000 - at) / 1000);
    }
    this.#minute.push({ at, tokens });
    this.#tokens += tokens;
    return 0;
  }
}
