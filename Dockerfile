# docker build -t berkson .
# docker run -e BERKSON_TOKEN -p 127.0.0.1:50051:50051 -p 127.0.0.1:8080:8080 berkson
#
# Z3's wheel for ARM needs glibc 2.38, so the base must be newer than Debian 12.
FROM python:3.13-slim-trixie AS build
# Estimation more than doubles the image, so it takes --build-arg EXTRAS="--extra draw --extra estimate".
ARG EXTRAS="--extra draw"
ENV UV_PROJECT_ENVIRONMENT=/opt/berkson UV_COMPILE_BYTECODE=1 UV_NO_CACHE=1 UV_PYTHON_DOWNLOADS=never
RUN pip install --no-cache-dir 'uv~=0.14.0'
WORKDIR /src
COPY pyproject.toml uv.lock ./
RUN uv sync --locked --no-dev --no-install-project $EXTRAS
COPY . .
RUN uv sync --locked --no-dev --no-editable $EXTRAS

FROM python:3.13-slim-trixie
# A killed worker's own child passes to process 1, which must collect it.
RUN apt-get update && apt-get install -y --no-install-recommends tini && rm -rf /var/lib/apt/lists/*
COPY --from=build /opt/berkson /opt/berkson
# Beyond loopback, the service starts only with BERKSON_TOKEN or --allow-anonymous.
ENV PATH=/opt/berkson/bin:$PATH BERKSON_HOST=0.0.0.0 BERKSON_HTTP_PORT=8080
USER 10001:10001
EXPOSE 50051 8080
HEALTHCHECK --interval=15s --timeout=5s --start-period=15s CMD ["python", "-m", "berkson_cli.health"]
ENTRYPOINT ["tini", "--", "berkson"]
CMD ["serve"]
