FROM python:3.12-slim
ARG EXTRAS=""
COPY . /source
RUN pip install --no-cache-dir "/source${EXTRAS}" \
    && rm -r /source \
    && useradd --uid 10001 --create-home drscreen \
    && install -d -o drscreen -m 700 /var/lib/drscreen
USER drscreen
ENV DRSCREEN_HOME=/var/lib/drscreen PYTHONUNBUFFERED=1
CMD ["drscreen", "--help"]
