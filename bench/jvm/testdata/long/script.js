// A mixture of calls, objects, strings and regular expressions.
function fib(n) { return n < 2 ? n : fib(n - 1) + fib(n - 2); }
function tree(depth) { return depth ? {left: tree(depth - 1), right: tree(depth - 1)} : {}; }
function count(node) { return node.left ? 1 + count(node.left) + count(node.right) : 1; }

var total = 0, words = {};
for (var round = 0; round < 250; round++) {
    var text = JSON.stringify(tree(9)), numbers = [];
    text.replace(/[a-z]+/g, function (word) { words[word] = (words[word] || 0) + 1; });
    for (var i = 0; i < 3000; i++) numbers.push((i * 7919 + round) % 10007);
    numbers.sort(function (a, b) { return a - b; });
    total += count(JSON.parse(text)) + fib(23) + numbers.map(function (n) { return n * 2; }).join().length;
}
print(total, JSON.stringify(words));
