kernel void read_floats(global float4 *out, read_only image2d_t image)
{
    *out = read_imagef(image, (int2)(1, 1));
}

kernel void read_integers(global int4 *out, read_only image2d_t image)
{
    *out = read_imagei(image, (int2)(1, 1));
}

kernel void write_floats(global const float4 *in, write_only image2d_t image)
{
    write_imagef(image, (int2)(1, 1), *in);
    write_imagef(image, (int2)(-1, 2), (float4)1);
}

kernel void write_integers(global const int4 *in, write_only image2d_t image)
{
    write_imagei(image, (int2)(1, 1), *in);
}

kernel void sample_row(global float *values, read_only image1d_t image, sampler_t sampler)
{
    values[get_global_id(0)] = read_imagef(image, sampler, values[get_global_id(0)]).x;
}

kernel void sample_volume_and_layers(global float *out, read_only image3d_t volume, read_only image2d_array_t layers)
{
    const sampler_t blend = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_LINEAR;
    float4 place = (float4)(0.75f, 1.0f, 1.25f, 0);
    out[0] = read_imagef(volume, blend, place).x;
    out[1] = read_imagef(layers, blend, place).x;
    out[2] = get_image_width(volume) + 10 * get_image_height(volume) + 100 * get_image_depth(volume);
    out[3] = get_image_array_size(layers);
    out[4] = get_image_channel_order(volume) == CLK_R && get_image_channel_data_type(volume) == CLK_FLOAT;
}
