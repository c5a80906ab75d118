// Nearly all of its time goes to the line that is marked.
function mix(count) {
  let sum = 1;
  for (let i = 0; i < count; i++) {
    sum = (sum * 31 + i) % 1000003; // COSTLY
  }
  return sum;
}

while (process.cpuUsage().user < 800000) mix(100000);
