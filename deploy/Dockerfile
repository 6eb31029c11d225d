# From the project's root: docker build -f deploy/Dockerfile -t nodesmith .
FROM debian:12-slim AS build

RUN apt-get update && apt-get install --yes --no-install-recommends \
      ca-certificates cmake g++ ninja-build pkg-config \
      libbrotli-dev libcli11-dev libcpp-httplib-dev libcurl4-openssl-dev libeigen3-dev libpugixml-dev libssl-dev \
      libtbb-dev libtomlplusplus-dev libyaml-dev nlohmann-json3-dev prometheus-cpp-dev zlib1g-dev

WORKDIR /src
COPY CMakeLists.txt ./
COPY cmake cmake
COPY engine engine
# The installation carries every library but the C and C++ runtimes, with its licence.
RUN cmake -S . -B /build -G Ninja -DNODESMITH_TESTS=OFF \
 && cmake --build /build --target nodesmith-controller \
 && cmake --install /build --component nodesmith-controller --strip --prefix /out

FROM debian:12-slim

LABEL org.opencontainers.image.title=nodesmith-controller org.opencontainers.image.licenses=Apache-2.0
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
COPY --from=build /out /usr/local
COPY LICENSE NOTICE /usr/local/share/doc/nodesmith/
COPY licenses /usr/local/share/doc/nodesmith/licenses

USER 65532:65532
# Fails if a library was missing, in this stage or in the build.
RUN ["nodesmith-controller", "--version"]
EXPOSE 8080 8081
ENTRYPOINT ["nodesmith-controller"]
