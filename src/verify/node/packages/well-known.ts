import { wellKnown } from "../../packages/ecosystem.ts";

export const WELL_KNOWN = wellKnown(`
  @tailwindcss/cli @tailwindcss/postcss @tailwindcss/vite @vitejs/plugin-react @vitejs/plugin-vue @vue/tsconfig
  autoprefixer pinia postcss react-router react-router-dom socket.io socket.io-client tailwindcss vue-router vue-tsc
  @types/express @types/jest @types/lodash @types/node @types/react @types/react-dom ajv axios body-parser chai
  chalk chart.js cheerio commander cors csv-parse csv-stringify d3 date-fns dayjs debug decimal.js discord.js dotenv
  ejs esbuild eslint express fast-check fastify glob handlebars inquirer jest js-yaml jsdom jsonwebtoken koa lodash
  lodash-es luxon markdown-it marked mathjs minimist mocha moment ms nanoid node-fetch openai ora papaparse
  picocolors pino preact prettier react react-dom rxjs semver sinon supertest three ts-jest ts-node tslib tsx
  typescript uuid validator vite vitest vue winston ws yaml yargs zod`);
