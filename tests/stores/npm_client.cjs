// usage: node npm_client.cjs URL. Sends one profile with Pyroscope's own client.
const pyroscope = require("@pyroscope/nodejs").default;

pyroscope.init({
  serverAddress: process.argv[2],
  appName: "shop",
  tags: { region: "eu", version: "1.2" },
  basicAuthUser: process.env.PSYM_PUSH_USER,
  basicAuthPassword: process.env.PSYM_PUSH_PASSWORD,
  tenantID: process.env.PSYM_PUSH_TENANT,
});
pyroscope.startWallProfiling();
for (const end = Date.now() + 200; Date.now() < end; );
pyroscope.stopWallProfiling();
