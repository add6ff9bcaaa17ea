FROM scratch
COPY bin/web /web
COPY site /srv
ENV SITE=/srv
USER 65532
ENTRYPOINT ["/web"]
