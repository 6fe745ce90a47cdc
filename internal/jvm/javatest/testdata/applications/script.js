function tree(depth) { return depth ? {left: tree(depth - 1), right: tree(depth - 1)} : {}; }
function count(node) { return node.left ? 1 + count(node.left) + count(node.right) : 1; }

var kept = tree(10), words = {};
for (var round = 0; round < 60; round++) {
    var text = JSON.stringify(tree(6 + round % 4));
    text.replace(/[a-z]+/g, function (word) { words[word] = (words[word] || 0) + 1; });
    words.nodes = (words.nodes || 0) + count(JSON.parse(text));
}
var squares = new java.util.TreeMap();
[3, 1, 2].forEach(function (n) { squares.put(String(n), Math.sqrt(n * n * 2)); });
try { null.field; } catch (e) { print(e.name); }
print(count(kept), JSON.stringify(words), squares, new Date(0).toISOString());
