FROM python:3.11-slim

# Pass "[neural]" for the LSTM and BERT models.
ARG EXTRAS=""
COPY . /source
RUN pip install --no-cache-dir "/source${EXTRAS}" && rm -r /source \
    && useradd --create-home medlabel && install -d -o medlabel -m 700 /data

USER medlabel
ENV MEDLABEL_HOME=/data HF_HOME=/data/weights NUMBA_CACHE_DIR=/data/cache/numba PYTHONUNBUFFERED=1
VOLUME /data
WORKDIR /data
EXPOSE 8000
ENTRYPOINT ["medlabel"]
CMD ["serve", "--host", "0.0.0.0"]
