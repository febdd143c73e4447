// The part of Prism that the pages use.

export type Token = string | { type: string; alias?: string | string[]; content: Token | Token[] };

declare const Prism: {
    languages: Record<string, object | undefined>;
    tokenize(text: string, grammar: object): Token[];
};
export default Prism;
