# The bot, with bubblewrap and every language that it runs. compose.yaml says what the container must be allowed.
ARG BASE_IMAGE=docker.io/library/node:22-trixie-slim

FROM ${BASE_IMAGE} AS build
WORKDIR /opt/threadsmith
COPY . .
# The bot is not root, and must read the files whatever the clone's umask was.
RUN node scripts/setup.mjs image && \
    npm prune --omit=dev --ignore-scripts --no-audit --no-fund && \
    chmod -R u=rwX,go=rX .

FROM ${BASE_IMAGE}
RUN apt-get update && \
    DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends \
      tini ca-certificates git openssh-client bubblewrap \
      python3 python3-pip python3-pytest python3-pygame python3-tk \
      xvfb xdotool x11-apps x11-xkb-utils xkb-data fonts-dejavu-core \
      chromium golang-go cargo gcc libc6-dev && \
    rm -rf /var/lib/apt/lists/* && \
    find / -xdev -type f -perm /6000 -exec chmod a-s {} + && \
    useradd --uid 10001 --home-dir /data threadsmith && \
    install -d -o threadsmith -m 700 /data /cache && \
    ln -s /opt/threadsmith/dist/src/cli/main.js /usr/local/bin/threadsmith
COPY --from=build /opt/threadsmith /opt/threadsmith

USER threadsmith
WORKDIR /data
# A Docker that is a snap starts nothing with its own no-new-privileges or init, so both are done here.
ENTRYPOINT ["setpriv", "--no-new-privs", "tini", "--", "threadsmith"]
CMD ["start"]
