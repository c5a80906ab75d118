// Answers a fixed number of its own HTTP requests, over a Unix socket.
const http = require("http");

const orders = Array.from({ length: 200 }, (_, id) => ({ id, item: `item ${id % 17}`, cents: id * 31 }));
const agent = new http.Agent({ keepAlive: true });
let left = 6000;

function answer(request, response) {
  const item = new URL(request.url, "http://shop").searchParams.get("item");
  const found = orders.filter((order) => order.item.endsWith(item)).sort((a, b) => b.cents - a.cents);
  response.end(JSON.stringify(found));
}

function ask() {
  if (!left--) process.exit();
  http.get({ socketPath: "node.sock", path: `/orders?item=${left % 10}`, agent }, (response) => {
    let text = "";
    response.on("data", (part) => (text += part)).on("end", () => ask(JSON.parse(text)));
  });
}

http.createServer(answer).listen("node.sock", ask);
