#include "psym/push/encoder.h"

#include <string.h>

static uint32_t series_with(struct encoder *encoder, const struct own_labels *labels)
{
	const struct push_options *options = encoder->options;
	AUTO_FREE char *key = options->store == STORE_PARCA ? labels_key(labels) : NULL;
	uint32_t series = intern_id(&encoder->series_keys, key ?: "");
	if (series == encoder->files.count) {
		*vector_add(&encoder->files) =
			(struct open_file){.pprof = pprof_new(encoder->profile, &encoder->head)};
		*vector_add(&encoder->upload->series) = (struct series){.labels = *labels};
		/* Each series repeats the tags, which may outweigh its samples. */
		for (size_t i = 0; key && i < options->tags.count; i++)
			encoder->upload->plain_size +=
				strlen(options->tags.at[i].key) + strlen(options->tags.at[i].text);
	}
	return series;
}

static uint32_t sample_labels(struct pprof *pprof, const struct push_options *options,
			      const struct own_labels *own)
{
	if (options->store == STORE_PARCA)
		return pprof_labels(pprof, own->at, 0);
	AUTO_FREE struct pprof_label *labels =
		xcalloc(OWN_LABELS + options->tags.count + 1, sizeof *labels);
	memcpy(labels, own->at, sizeof own->at);
	size_t count = OWN_LABELS;
	for (size_t i = 0; i < options->tags.count; i++)
		if (store_puts_tag_in_samples(options->store, &options->tags.at[i]))
			labels[count++] = options->tags.at[i];
	if (options->store == STORE_FOLDER)
		labels[count++] = (struct pprof_label){"service_name", options->service};
	return pprof_labels(pprof, labels, count);
}

void encoder_add(struct encoder *encoder, struct profile_sample sample)
{
	uint32_t *series = intmap_slot(&encoder->series_by_thread, sample.thread);
	uint32_t *labels = intmap_slot(&encoder->labels_by_thread, sample.thread);
	if (*series == INTMAP_NONE) {
		struct own_labels own =
			labels_of_thread(encoder->options, encoder->profile, sample.thread,
					 store_limits(encoder->options->store)->series);
		*series = series_with(encoder, &own);
		*labels = sample_labels(encoder->files.at[*series].pprof, encoder->options, &own);
	}
	struct open_file *file = &encoder->files.at[*series];
	pprof_add(file->pprof, sample.node, *labels, sample.weight);
	struct open_file now = {file->pprof, pprof_size(file->pprof),
				pprof_entry_count(file->pprof)};
	encoder->upload->plain_size += now.size - file->size;
	encoder->entry_count += now.entry_count - file->entry_count;
	*file = now;
}

void encoder_finish(struct encoder *encoder)
{
	for (size_t i = 0; i < encoder->files.count; i++) {
		struct series *series = &encoder->upload->series.at[i];
		FILE *out = open_memstream(&series->pprof, &series->size);
		if (!out)
			out_of_memory();
		pprof_finish(encoder->files.at[i].pprof, out);
		if (ferror(out) || fclose(out))
			out_of_memory();
	}
	vector_free(&encoder->files);
	string_pool_free(&encoder->series_keys);
	intmap_free(&encoder->series_by_thread);
	intmap_free(&encoder->labels_by_thread);
}

void upload_free(struct upload *upload)
{
	for (size_t i = 0; i < upload->series.count; i++)
		free(upload->series.at[i].pprof);
	vector_free(&upload->series);
}
