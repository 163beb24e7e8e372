#version 330
// Linear light from a vehicle: matt paint under sky and sun, and a clear coat that mirrors its surroundings.
uniform sampler2D atlas;
uniform vec4 palette[7];  // RGB, and gloss
uniform vec4 decals[48];  // low corner, high corner and colour of each
uniform int decal_count;
uniform vec3 eye, to_sun, sun, sky, ground;
uniform vec4 skyline;  // its height, the phase of the buildings and of the clouds, and the clouds' contrast
uniform float glare;  // how much brighter than the rest is the part of the sky that it mirrors
in vec3 point, normal;
in vec2 uv;
flat in int surface;
out vec4 light;

void main() {
    vec4 material = palette[surface];
    float painted = float(surface == 1 || surface == 2);
    if (surface == 0) {
        vec4 texel = texture(atlas, uv);
        painted = texel.a;
        material = mix(vec4(1, 1, 1, 0.6), material, painted) * vec4(texel.rgb * texel.rgb, 1);
    }
    vec3 mirrored = vec3(point.xy, abs(point.z));
    for (int i = 0; i < 3 * decal_count; i += 3) {
        bool inside = all(greaterThanEqual(mirrored, decals[i].xyz)) && all(lessThan(mirrored, decals[i + 1].xyz));
        material = mix(material, decals[i + 2], painted * float(inside));
    }
    vec3 view = normalize(eye - point), n = normalize(normal);
    n *= sign(dot(n, view));
    vec3 ray = reflect(-view, n);
    float openness = 0.45 + 0.55 * smoothstep(0.0, 0.9, point.y);
    vec3 matt = mix(ground + 0.1 * sky, sky, 0.5 + 0.5 * n.y) * openness + sun * max(dot(n, to_sun), 0.0);
    float horizon = skyline.x * (1.0 + 0.7 * sin(5.0 * ray.x + 3.0 * ray.z + skyline.y));
    float clouds = glare * (1.0 + skyline.w * sin(4.0 * ray.x + skyline.z) * sin(3.0 * ray.z + 2.0 * skyline.z));
    vec3 surroundings = mix(ground, sky * clouds * (1.9 - ray.y), smoothstep(horizon - 0.05, horizon + 0.05, ray.y));
    float fresnel = 0.045 + 0.7 * pow(1.0 - dot(n, view), 4.0);
    float towards_sun = max(dot(ray, to_sun), 0.0);
    vec3 sheen = sun * (material.rgb * 0.7 * pow(towards_sun, 6.0) + 1.5 * pow(towards_sun, 90.0));
    light = vec4(material.rgb * matt + material.a * (fresnel * surroundings + sheen), 1);
}
