# A registry on Redis. `docs/registry-operations.md` says how to start it.
services:
  registry:
    build: ..
    command:
      - serve
      - --listen=0.0.0.0:7700
      - --redis=redis://redis:6379
      - --allow=${TOOLWRIGHT_ALLOW:?name the hosts or CIDR ranges of your providers}
    environment:
      TOOLWRIGHT_KEY: ${TOOLWRIGHT_KEY:?make one with openssl rand -hex 32}
      TOOLWRIGHT_ADMIN_TOKEN: ${TOOLWRIGHT_ADMIN_TOKEN:?make one with openssl rand -hex 32}
    # It has no TLS here, so put a proxy in front before you open it to others.
    ports: ["127.0.0.1:7700:7700"]
    networks: [default, store]
    depends_on:
      redis: { condition: service_healthy }
    # Longer than `shutdown-grace`, so that calls in flight finish.
    stop_grace_period: 40s
    restart: unless-stopped

  redis:
    image: redis:8
    command: redis-server --appendonly yes --appendfsync always --maxmemory-policy noeviction
    volumes: ["redis:/data"]
    networks: [store]
    healthcheck:
      test: ["CMD-SHELL", "redis-cli ping | grep -q PONG"]
      interval: 2s
      retries: 30
    restart: unless-stopped

networks:
  store: { internal: true }

volumes:
  redis:
