// The part of dagre that the pages use.

export interface Point {
    x: number;
    y: number;
}

export class Graph {
    setGraph(options: object): void;
    setNode(id: string, size: { width: number; height: number }): void;
    setEdge(from: string, to: string, label: object): void;
    graph(): { width: number; height: number };
    node(id: string): Point;
    edge(from: string, to: string): { points: Point[] };
}
export function layout(graph: Graph): void;
