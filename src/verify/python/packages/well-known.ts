import { wellKnown } from "../../packages/ecosystem.ts";

export const WELL_KNOWN = wellKnown(`
  aiohttp altair anthropic arrow attrs bcrypt beautifulsoup4 bokeh cachetools chardet click colorama coverage
  cryptography customtkinter defusedxml discord-py django faker fastapi feedparser flask flask-cors flask-sqlalchemy
  freezegun geopy httpx humanize hypothesis icalendar imageio jinja2 jsonschema lxml markdown matplotlib
  more-itertools mypy networkx nltk numpy openai opencv-python opencv-python-headless openpyxl packaging pandas
  pdfplumber pillow plotly polars prompt-toolkit psutil pyarrow pydantic pygame pygame-ce pygments pyjwt pyparsing
  pypdf pytest-asyncio pytest-cov pytest-mock pytest-timeout python-dateutil python-docx python-dotenv
  python-multipart python-pptx pytz pyyaml qrcode regex reportlab requests requests-mock responses rich ruff schedule
  scikit-image scikit-learn scipy seaborn setuptools shapely six slack-sdk sortedcontainers sqlalchemy statsmodels
  streamlit gunicorn waitress whitenoise
  sympy tabulate tenacity termcolor textual toml tomli tqdm typer typing-extensions tzdata urllib3 uvicorn
  websockets werkzeug wheel xlsxwriter`);
