import { type Answer, conform, PieError, type Question, Type } from "@pie/kernel";

/** The questions that the client has been sent and has not answered. */
export class Questions {
  readonly #send: (line: object) => void;
  readonly #open = new Map<string, { question: Question; settle: (answer: Answer) => void }>();
  #count = 0;
  #ended = false;

  constructor(send: (line: object) => void) {
    this.#send = send;
  }

  ask(question: Question, signal?: AbortSignal): Promise<Answer> {
    if (this.#ended || signal?.aborted) return Promise.resolve({ status: "unavailable" });
    const questionId = `q${++this.#count}`;
    return new Promise((resolve) => {
      const dismiss = (): void => settle({ status: "dismissed" });
      const settle = (answer: Answer): void => {
        this.#open.delete(questionId);
        signal?.removeEventListener("abort", dismiss);
        this.#send({ type: "question_end", questionId, status: answer.status });
        resolve(answer);
      };
      signal?.addEventListener("abort", dismiss);
      this.#open.set(questionId, { question, settle });
      this.#send({ type: "question", questionId, question });
    });
  }

  /** No value dismisses the question. A value that does not fit leaves it open. */
  answer(questionId: string, value: unknown): void {
    const open = this.#open.get(questionId);
    if (!open) throw new PieError("unknown_question", `There is no open question "${questionId}".`);
    if (value == null) return open.settle({ status: "dismissed" });
    const { question } = open;
    const schema =
      question.type === "form"
        ? question.fields
        : Type.Unsafe({ enum: question.options.map((option) => option.value) });
    open.settle({ status: "answered", value: conform(schema, value, "value") });
  }

  /** The client has gone, so nobody can be asked any more. */
  end(): void {
    this.#ended = true;
    for (const { settle } of this.#open.values()) settle({ status: "unavailable" });
  }
}
