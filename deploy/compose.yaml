# One server, built from this checkout. See docs/deploy.md.
name: weighbridge

services:
  server:
    build: ..
    restart: unless-stopped
    init: true
    ports:
      # Set PUBLISH=0.0.0.0:8080 to let other machines in.
      - ${PUBLISH:-127.0.0.1:8080}:8080
    environment:
      # Passed on if they are set. Without the first, the server generates a token in /data/token.
      - WEIGHBRIDGE_TOKEN
      - WEIGHBRIDGE_READ_TOKEN
    volumes:
      - data:/data
    read_only: true
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    # Longer than --drain-seconds, so that uploads in flight can finish.
    stop_grace_period: 310s

volumes:
  data:
